"""Turns what a model says of a recording's windows into one verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

import numpy as np
from scipy import ndimage

Status = Literal["ok", "uncertain", "unfamiliar", "bad_signal", "bad_input"]
REFUSED = ("bad_signal", "bad_input")  # These have no label.

LEAST_CONFIDENCE = 0.7
SHORTEST_STRETCH_S = 0.5
# The novelties at which a part of a recording counts, although most of it is familiar.
_STRETCH_LIMITS = {"spectrum": 2.0, "envelope": 1.0}
_CLEAR_OF_ALARM = 1.25
_FLAT = "the signal is flat"
_UNFAMILIAR = {
    "speed": "its speed of {rpm:g} rpm is unlike any in training ({speeds} rpm)",
    "level": "it is far quieter than in training, as when the machine is stopped or the sensor is loose",
    "spectrum": "its spectrum is unlike that of any {label} in training",
    "envelope": "its impacts repeat more strongly than those of any {label} in training",
}


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`label` is the best class, unless the recording was refused. `reason` explains any status but `ok`,
    and any alarm.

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
    """A recording's windows, with a row of each array for each. Those marked `flat` have no say.

    Attributes:
        end_to_end: Marks the windows that lie end to end, which give the label. The others lie across their
            joins, or end with the recording, and can only cast doubt on it.
        dropouts: Marks the windows in which the signal is missing for a moment.
        novelties: For each cause of being unfamiliar, how far each window is to its limit of 1.
        doubts: What is known against the recording as a whole, such as clipping.
    """

    labels: list[str]
    window_s: float
    starts_s: np.ndarray
    end_to_end: np.ndarray
    flat: np.ndarray
    dropouts: np.ndarray
    probabilities: np.ndarray
    novelties: dict[str, np.ndarray] = field(default_factory=dict)
    doubts: Sequence[str] = ()
    rpm: float | None = None
    speeds_rpm: Sequence[float] = ()
    anomaly_score: np.ndarray | None = None
    indicators: np.ndarray | None = None
    indicator_names: Sequence[str] = ()

    @property
    def listed(self) -> np.ndarray:
        """Marks the windows that cover the recording: those end to end, and the last."""
        return np.r_[self.end_to_end[:-1], True]

    def verdict(self) -> Verdict:
        live = ~self.flat & self.end_to_end
        if not live.any():
            return Verdict(
                status="bad_signal", reason=f"{_FLAT} in every window. Check the sensor and its cable."
            )
        mean, score, alarms = self.probabilities[live].mean(axis=0, dtype=np.float64), None, []
        if self.anomaly_score is not None:  # The median window decides, so that label and score agree.
            middle = np.flatnonzero(live)[np.argsort(self.anomaly_score[live])[live.sum() // 2]]
            mean, score = self.probabilities[middle], float(self.anomaly_score[middle])
            alarms = self._alarms(middle)
        best = int(mean.argmax())
        unfamiliar, doubts = self._unfamiliar(best, live), self._doubts(best)
        if mean[best] < LEAST_CONFIDENCE:
            doubts.append(f"no class reaches {LEAST_CONFIDENCE:.0%}")
        return Verdict(
            label=self.labels[best],
            confidence=float(mean[best]),
            status="unfamiliar" if unfamiliar else "uncertain" if doubts else "ok",
            reason="; ".join(unfamiliar + doubts + alarms),
            anomaly_score=score,
            probabilities=dict(zip(self.labels, mean.tolist(), strict=True)),
        )

    def only(self, window: int) -> Self:
        part = slice(window, window + 1)
        arrays: dict[str, Any] = {k: v[part] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        arrays["novelties"] = {cause: values[part] for cause, values in self.novelties.items()}
        arrays["end_to_end"] = np.ones(1, bool)
        return replace(self, **arrays)

    def dissent(self, best: int) -> tuple[slice, int] | None:
        """The longest stretch that looks more like another class, and that class."""
        other = self.probabilities.argmax(axis=1) != best
        if self.anomaly_score is not None:  # Single windows cross the alarm at the false-alarm rate.
            other &= np.abs(np.log(self.anomaly_score)) > np.log(_CLEAR_OF_ALARM)
        if not (stretch := self._longest_stretch(other)):
            return None
        return stretch, int(np.bincount(self.probabilities[stretch].argmax(axis=1)).argmax())

    def _unfamiliar(self, best: int, live: np.ndarray) -> list[str]:
        speeds = [f"{each:g}" for each in self.speeds_rpm]
        facts = {"speeds": " to ".join([speeds[0], speeds[-1]]) if speeds[4:] else ", ".join(speeds)}
        return [
            reason.format(label=self.labels[best], rpm=self.rpm, **facts)
            for cause, reason in _UNFAMILIAR.items()
            if cause in self.novelties and np.median(self.novelties[cause][live]) > 1
        ]

    def _alarms(self, window: int) -> list[str]:
        values = np.empty(0) if self.indicators is None else self.indicators[window]
        return [
            f"{self.indicator_names[at]} is {values[at]:.2f} times its limit"
            for at in np.argsort(-values)[:3]
            if values[at] > 1
        ]

    def _doubts(self, best: int) -> list[str]:
        doubts = list(self.doubts)
        if (flat := self.flat[self.listed]).any():
            doubts.append(f"{_FLAT} in {flat.sum()} of {len(flat)} windows")
        elif self.dropouts.any():
            first = int(self.dropouts.argmax())
            doubts.append(f"the signal drops out, first in the window {self._when(slice(first, first + 1))}")
        strange = np.zeros(len(self.flat), bool)
        for cause in _STRETCH_LIMITS.keys() & self.novelties.keys():
            strange |= self.novelties[cause] > _STRETCH_LIMITS[cause]
        if dissent := self.dissent(best):
            doubts.append(f"{self._when(dissent[0])} it looks like {self.labels[dissent[1]]}")
        elif stretch := self._longest_stretch(strange):
            doubts.append(f"{self._when(stretch)} it is unlike anything in training")
        return doubts

    def _longest_stretch(self, marked: np.ndarray) -> slice | None:
        """The longest run of marked windows, if it lasts long enough and isn't the whole recording."""
        if marked.all() or not (marked := marked & ~self.flat).any():
            return None
        runs = [run for (run,) in ndimage.find_objects(ndimage.label(marked)[0])]
        longest = max(runs, key=lambda run: run.stop - run.start)
        return longest if np.ptp(self._span_s(longest)) > SHORTEST_STRETCH_S - 1e-9 else None

    def _span_s(self, stretch: slice) -> tuple[float, float]:
        return self.starts_s[stretch.start], self.starts_s[stretch.stop - 1] + self.window_s

    def _when(self, stretch: slice) -> str:
        return "from {:.1f} to {:.1f} s".format(*self._span_s(stretch))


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
        """Each window's verdict, as if it were a recording. The last one ends with the recording."""
        if (whole := self.evidence) is not None:
            for at in np.flatnonzero(whole.listed).tolist():
                yield WindowVerdict(start_s=float(whole.starts_s[at]), **vars(whole.only(at).verdict()))

    def as_dict(self) -> dict[str, Any]:
        return {"path": self.path} | {
            each.name: getattr(self, each.name) for each in fields(self) if each.repr
        }
