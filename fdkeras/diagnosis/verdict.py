"""Turns what a model says of a recording's windows into one verdict."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

import numpy as np
from scipy import ndimage

Status = Literal["ok", "uncertain", "unfamiliar", "bad_signal"]

LEAST_CONFIDENCE = 0.7
_CONFIDENT_DISSENT = 0.8
_SHORTEST_STRETCH_S = 0.5
_STRANGE_STRETCH = 2.0  # The novelty at which a part of a recording counts, although most of it is familiar.
_FLAT = "the signal is flat"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`label` is the best class, empty only for `bad_signal`. `reason` explains any status but `ok`.

    Only a healthy-only run gives an `anomaly_score`, which is above 1 for `anomalous`.
    """

    label: str = ""
    confidence: float | None = None
    status: Status
    reason: str = ""
    anomaly_score: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class WindowVerdict(Verdict):
    start_s: float


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A recording's windows, with a row of each array for each. Those marked `flat` have no say."""

    labels: list[str]
    window_s: float
    clipped: bool
    flat: np.ndarray
    probabilities: np.ndarray
    novelty: np.ndarray | None = None
    anomaly_score: np.ndarray | None = None

    def verdict(self) -> Verdict:
        live = ~self.flat
        if not live.any():
            return Verdict(
                status="bad_signal", reason=f"{_FLAT} in every window. Check the sensor and its cable."
            )
        mean, score = self.probabilities[live].mean(axis=0, dtype=np.float64), None
        if self.anomaly_score is not None:  # The median window decides, so that label and score agree.
            middle = np.argsort(self.anomaly_score[live])[live.sum() // 2]
            mean, score = self.probabilities[live][middle], float(self.anomaly_score[live][middle])
        best = int(mean.argmax())
        reasons = self._doubts(best)
        if mean[best] < LEAST_CONFIDENCE:
            reasons.append(f"no class reaches {LEAST_CONFIDENCE:.0%}")
        status: Status = "uncertain" if reasons else "ok"
        if self.novelty is not None and np.median(self.novelty[live]) > 1:
            status = "unfamiliar"
            reasons.insert(0, f"its spectrum is unlike that of any {self.labels[best]} in training")
        return Verdict(
            label=self.labels[best],
            confidence=float(mean[best]),
            status=status,
            reason="; ".join(reasons),
            anomaly_score=score,
            probabilities=dict(zip(self.labels, mean.tolist(), strict=True)),
        )

    def only(self, window: int) -> Self:
        arrays: dict[str, Any] = {
            k: v[window : window + 1] for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        return replace(self, **arrays)

    def dissent(self, best: int) -> tuple[slice, int] | None:
        """The longest stretch that is confidently not of that class, and the class that it looks like."""
        stretch = self._longest_stretch(self.probabilities[:, best] <= 1 - _CONFIDENT_DISSENT)
        return (stretch, int(self.probabilities[stretch].sum(axis=0).argmax())) if stretch else None

    def _doubts(self, best: int) -> list[str]:
        doubts = ["the signal is clipped"] if self.clipped else []
        if self.flat.any():
            doubts.append(f"{_FLAT} in {self.flat.sum()} of {len(self.flat)} windows")
        if dissent := self.dissent(best):
            doubts.append(f"{self._when(dissent[0])} it looks like {self.labels[dissent[1]]}")
        elif self.novelty is not None and (stretch := self._longest_stretch(self.novelty > _STRANGE_STRETCH)):
            doubts.append(f"{self._when(stretch)} it is unlike anything in training")
        return doubts

    def _longest_stretch(self, marked: np.ndarray) -> slice | None:
        """The longest run of marked windows, if it lasts long enough and isn't the whole recording."""
        if marked.all() or not marked.any():
            return None
        runs = [run for (run,) in ndimage.find_objects(ndimage.label(marked & ~self.flat)[0])]
        longest = max(runs, key=lambda run: run.stop - run.start, default=slice(0, 0))
        return (
            longest
            if longest.stop - longest.start >= math.ceil(_SHORTEST_STRETCH_S / self.window_s)
            else None
        )

    def _when(self, stretch: slice) -> str:
        return f"from {stretch.start * self.window_s:.1f} to {stretch.stop * self.window_s:.1f} s"


@dataclass(frozen=True, kw_only=True)
class Prediction(Verdict):
    """A recording's verdict.

    Attributes:
        level_db: Its RMS against the median of the training recordings'. It has no part in a class label.
        simulated: Whether the recording, or the data that the run learned from, is simulated.
    """

    path: str
    level_db: float | None = None
    simulated: bool = False
    evidence: Evidence | None = field(default=None, repr=False, compare=False)

    def windows(self) -> Iterator[WindowVerdict]:
        """Each window's verdict, as if it were a recording."""
        if (whole := self.evidence) is not None:
            for at in range(len(whole.flat)):
                yield WindowVerdict(start_s=at * whole.window_s, **vars(whole.only(at).verdict()))

    def as_dict(self) -> dict[str, Any]:
        return {"path": self.path} | {
            each.name: getattr(self, each.name) for each in fields(self) if each.repr
        }
