"""Scores of a model's answers against the known labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fdkeras.datasets.splits import units
from fdkeras.datasets.windows import Segment, Windows

_Z_95 = 1.96


@dataclass(frozen=True)
class Answers:
    """A row of `probabilities` for each window. Only the windows at `embedded` have `embeddings`."""

    windows: Windows
    probabilities: np.ndarray
    labels: list[str]
    embedded: np.ndarray | None = None
    embeddings: np.ndarray | None = None

    @property
    def truth(self) -> np.ndarray:
        return self.windows.classes(self.labels)

    @property
    def answered(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @property
    def right(self) -> np.ndarray:
        return self.answered == self.truth

    def scores(self) -> dict[str, Any]:
        """Scores windows, and recordings by their mean. Confusion has true classes as rows."""
        windows, labels, truth = self.windows, self.labels, self.truth
        confusion = np.zeros((len(labels), len(labels)), np.int64)
        np.add.at(confusion, (truth, self.answered), 1)
        present = confusion.sum(axis=1) > 0

        digests = np.array([segment.recording.source for segment in windows.segments])[windows.owners]
        _, firsts, recording_of = np.unique(digests, return_index=True, return_inverse=True)
        sums = np.zeros((len(firsts), len(labels)))
        np.add.at(sums, recording_of, self.probabilities)
        return {
            "accuracy": float(self.right.mean()),
            "accuracy_range": accuracy_range(windows, float(self.right.mean())),
            "balanced_accuracy": float(
                np.mean(confusion.diagonal()[present] / confusion.sum(axis=1)[present])
            ),
            "recording_accuracy": float(np.mean(sums.argmax(axis=1) == truth[firsts])),
            "windows": len(windows),
            "recordings": len(firsts),
            "labels": labels,
            "confusion": confusion.tolist(),
        }


def accuracy_range(windows: Windows, accuracy: float) -> dict[str, Any]:
    """Wilson's 95% interval, as if the windows of one group, or else of one recording, were one trial.

    That is the worst case, so the range errs wide. Unequal trials count for less (Kish's effective number).
    """
    counts: dict[Segment, int] = {}
    for segment, count in zip(windows.segments, np.bincount(windows.owners).tolist(), strict=False):
        if count:
            whole = Segment.whole(segment.recording)
            counts[whole] = counts.get(whole, 0) + count
    found = {
        "group": units([each for each in counts if each.recording.group is not None], "group"),
        "recording": units([each for each in counts if each.recording.group is None], "recording"),
    }
    sizes = np.array([sum(counts[each] for each in unit) for kind in found.values() for unit in kind], float)
    pull = _Z_95**2 * (sizes @ sizes) / sizes.sum() ** 2
    middle = (accuracy + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * accuracy * (1 - accuracy) + pull**2 / 4) / (1 + pull)
    return {
        "low": round(float(middle - reach), 6),
        "high": round(float(middle + reach), 6),
        "trials": len(sizes),
        "trial": "group" if found["group"] else "recording",
    }
