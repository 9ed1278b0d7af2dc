"""Scores of a model's answers against the known labels."""

from typing import Any

import numpy as np

from fdkeras.datasets.windows import Windows


def score(windows: Windows, probabilities: np.ndarray, labels: list[str]) -> dict[str, Any]:
    """Scores windows, and recordings by their mean. Confusion has true classes as rows."""
    truth = windows.classes(labels)
    confusion = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(confusion, (truth, probabilities.argmax(axis=1)), 1)
    present = confusion.sum(axis=1) > 0

    digests = np.array([segment.recording.digest for segment in windows.segments])[windows.owners]
    _, firsts, recording_of = np.unique(digests, return_index=True, return_inverse=True)
    sums = np.zeros((len(firsts), len(labels)))
    np.add.at(sums, recording_of, probabilities)
    return {
        "accuracy": float(confusion.trace() / confusion.sum()),
        "balanced_accuracy": float(np.mean(confusion.diagonal()[present] / confusion.sum(axis=1)[present])),
        "recording_accuracy": float(np.mean(sums.argmax(axis=1) == truth[firsts])),
        "windows": len(windows),
        "recordings": len(firsts),
        "labels": labels,
        "confusion": confusion.tolist(),
    }
