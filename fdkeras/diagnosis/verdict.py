"""Turns the probabilities of a recording's windows into one verdict."""

import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

import numpy as np

Status = Literal["ok", "uncertain", "bad_signal"]

LEAST_CONFIDENCE = 0.6
_CONFIDENT_WINDOW = 0.8
_SHORTEST_STRETCH_S = 0.5
_FLAT = "the signal is flat"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`label` is the best class, empty only for `bad_signal`. `reason` explains any status but `ok`."""

    label: str = ""
    confidence: float | None = None
    status: Status
    reason: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class WindowVerdict(Verdict):
    start_s: float


@dataclass(frozen=True, kw_only=True)
class Prediction(Verdict):
    """A recording's verdict.

    Attributes:
        level_db: Its RMS against the median of the training recordings'. It has no part in the label.
        simulated: Whether the recording, or the data that the run learned from, is simulated.
    """

    path: str
    level_db: float | None = None
    simulated: bool = False
    windows: list[WindowVerdict] = field(default_factory=list, repr=False)


def judge(
    probabilities: np.ndarray, labels: list[str], *, flat: np.ndarray, clipped: bool, window_s: float
) -> Verdict:
    """The verdict of the mean over windows. Those marked `flat` have no say."""
    if flat.all():
        return Verdict(
            status="bad_signal", reason=f"{_FLAT} in every window. Check the sensor and its cable."
        )
    mean = probabilities[~flat].mean(axis=0, dtype=np.float64)
    best = int(mean.argmax())
    doubts = ["the signal is clipped"] if clipped else []
    if flat.any():
        doubts.append(f"{_FLAT} in {flat.sum()} of {len(flat)} windows")
    if dissent := _longest_dissent(np.where(flat[:, None], 0, probabilities), best, window_s):
        other, start_s, stop_s = dissent
        doubts.append(f"from {start_s:.1f} to {stop_s:.1f} s it looks like {labels[other]}")
    if mean[best] < LEAST_CONFIDENCE:
        doubts.append(f"no class reaches {LEAST_CONFIDENCE:.0%}")
    return Verdict(
        label=labels[best],
        confidence=float(mean[best]),
        status="uncertain" if doubts else "ok",
        reason="; ".join(doubts),
        probabilities=dict(zip(labels, mean.tolist(), strict=True)),
    )


def judge_windows(
    probabilities: np.ndarray, labels: list[str], *, flat: np.ndarray, clipped: bool, window_s: float
) -> list[WindowVerdict]:
    """Each window's verdict, as if it were a recording."""
    alone = (
        judge(row[None], labels, flat=dead[None], clipped=clipped, window_s=window_s)
        for row, dead in zip(probabilities, flat, strict=True)
    )
    return [WindowVerdict(start_s=at * window_s, **vars(verdict)) for at, verdict in enumerate(alone)]


def _longest_dissent(
    probabilities: np.ndarray, best: int, window_s: float
) -> tuple[int, float, float] | None:
    """The class, start and stop of the longest stretch of windows that are sure that `best` is wrong."""
    if len(probabilities) == 1:
        return None
    against = probabilities.sum(axis=1) - probabilities[:, best] >= _CONFIDENT_WINDOW
    stretches = [list(run) for dissents, run in groupby(range(len(against)), against.__getitem__) if dissents]
    longest = max(stretches, key=len, default=[])
    if len(longest) < math.ceil(_SHORTEST_STRETCH_S / window_s):
        return None
    votes = probabilities[longest].sum(axis=0)
    votes[best] = 0
    return int(votes.argmax()), longest[0] * window_s, (longest[-1] + 1) * window_s
