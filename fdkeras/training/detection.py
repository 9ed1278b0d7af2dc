"""Fits the healthy-only detector, and sets its alarm from healthy windows that it was not fitted on."""

import logging
import time

import keras
import numpy as np
from scipy import special, stats

from fdkeras.datasets.folds import Folds, make_folds
from fdkeras.datasets.windows import Windows
from fdkeras.errors import FdkerasError, some_of
from fdkeras.layers import Alarm, AnomalyScore, LineScore
from fdkeras.layers.anomaly import SAME_SPEED, SPEEDS
from fdkeras.training.fitting import Fit
from fdkeras.training.inference import Runner
from fdkeras.training.recipes import Detection
from fdkeras.training.templates import states

# What another day does to a healthy machine's spectral shape (dB), envelope lines and level (dB).
_LEAST_USUAL = (1.0, 1.0, 1.5)
_LEAST_LINE_RATIO = 1.5  # And to the amplitude of a shaft's line.
_SPREAD_BETWEEN_RECORDINGS = 0.42  # Of a score's log.
_OUTLIER = 3  # Times the usual departure.
_MOMENTS, _BURST = (
    32,
    1.6,
)  # A knock makes one of so many parts of a window stand out so much more than usual.
_LASTING_WINDOWS = 3  # So many in one recording are a state of the machine, and no knock.

_log = logging.getLogger(__name__)


def fit_detector(
    model: keras.Model, windows: Windows, recipe: Detection, *, folds: Folds | None, seed: int
) -> Fit:
    """Sets `model`'s weights. With `folds`, the whole procedure is first run without each, to score it."""
    started = time.perf_counter()
    state_layer, line_layer = (
        next(each for each in model.layers if isinstance(each, kind)) for kind in (AnomalyScore, LineScore)
    )
    inputs = [state_layer.input, keras.tree.flatten(line_layer.input)[0]]
    parts, lines = Runner(keras.Model(model.input, inputs))(windows)
    rpm = windows.rpm() if len(model.inputs) > 1 else np.ones(len(windows), np.float32)
    bursts = np.array([_burst_ratio(windows[at : at + 1].cut()[0]) for at in range(len(windows))])
    cached = time.perf_counter()

    def healthy_states(among: np.ndarray) -> list[np.ndarray]:
        masks = states(np.hstack([parts[0][among], parts[2][among]]), windows.owners[among])
        return [np.stack([part[among[mask]].mean(axis=0) for mask in masks]) for part in parts]

    def departures(rows: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
        return np.asarray(AnomalyScore.departures([part[rows] for part in parts], known))

    def out_of_fold(among: np.ndarray) -> np.ndarray:
        if not (inner := list(make_folds(windows[among], seed=seed))):
            raise FdkerasError("The alarm can't be set from so little signal. Record five windows or more.")
        found = [departures(among[held], healthy_states(among[fitted])) for fitted, held in inner]
        return np.concatenate(found)[np.argsort(np.concatenate([held for _, held in inner]))]

    def fit(among: np.ndarray) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
        """The windows that are kept, and the two layers' weights."""
        found = out_of_fold(among)
        odd = _outliers(found) | (bursts[among] > _BURST * np.median(bursts[among]))
        knocks = _knocks(odd, windows.owners[among])
        if knocks.any():
            among = among[~knocks]
            found = out_of_fold(among)
        owners, rate = windows.owners[among], recipe.false_alarm_rate
        units = _units(found[~_outliers(found)], rate, len(set(owners)))
        return among, [*healthy_states(among), units], _line_limits(lines[among], rpm[among], owners, rate)

    held_out = np.zeros((len(windows), 2))
    for fitted, held in folds or []:
        _, (*known, units), line_weights = fit(fitted)
        score = np.maximum(
            AnomalyScore.score(departures(held, known), units),
            np.max(LineScore.score(lines[held], rpm[held], *line_weights), axis=1),
        )
        held_out[held] = special.softmax(Alarm()(score), axis=1)
    kept, state_weights, line_weights = fit(np.arange(len(windows)))
    state_layer.set_weights(state_weights)
    line_layer.set_weights(line_weights)
    if len(knocked := np.delete(windows.owners, kept)):
        names = sorted({windows.segments[owner].recording.name for owner in knocked})
        _log.warning("Left out the windows that a knock or the like sets apart, in %s.", some_of(names, 5))
    return Fit({}, cached - started, time.perf_counter() - cached, held_out if folds else None)


def _outliers(departures: np.ndarray) -> np.ndarray:
    """Marks windows far beyond the usual departure. Left in, one of them would set the alarm by itself."""
    usual = np.maximum(np.median(departures.min(axis=1), axis=0), _LEAST_USUAL)
    scores = np.asarray(AnomalyScore.score(departures, usual))
    return scores > _OUTLIER * max(np.median(scores), 1)


def _burst_ratio(window: np.ndarray) -> float:
    """The RMS of its loudest moment over that of a usual one, in the worst channel."""
    moments = np.array([part.std(axis=0) for part in np.array_split(window, _MOMENTS)])
    return float(np.max(moments.max(axis=0) / (np.median(moments, axis=0) + 1e-30)))


def _knocks(odd: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Marks the odd windows that don't last."""
    lasting = np.bincount(owners, odd) >= np.maximum(_LASTING_WINDOWS, np.bincount(owners) / 2)
    return odd & ~lasting[owners]


def _margin(false_alarm_rate: float, recordings: int) -> float:
    """A few recordings show little of how the next will differ, so this grows as their number falls."""
    return np.exp(stats.norm.isf(false_alarm_rate) * _SPREAD_BETWEEN_RECORDINGS / np.sqrt(recordings))


def _units(departures: np.ndarray, false_alarm_rate: float, recordings: int) -> np.ndarray:
    """Gives the three departures an equal say, and leaves at most `false_alarm_rate` of scores above 1."""
    usual = np.maximum(np.sqrt(np.mean(departures.min(axis=1) ** 2, axis=0)), _LEAST_USUAL)
    seen = np.quantile(AnomalyScore.score(departures, usual), 1 - false_alarm_rate)
    return usual * max(seen, 1) * _margin(false_alarm_rate, recordings)


def _line_limits(
    lines: np.ndarray, rpm: np.ndarray, owners: np.ndarray, false_alarm_rate: float
) -> list[np.ndarray]:
    """Spans of speed, and each line's limit in each. Unbalance grows with speed, even when it is fine."""
    speeds = np.quantile(np.unique(rpm), np.linspace(0, 1, SPEEDS), method="nearest")
    nearest = speeds[np.abs(rpm[:, None] - speeds).argmin(axis=1)]
    z, spans, limits = stats.norm.isf(false_alarm_rate / lines[0].size), [], []
    for speed in speeds:
        own = rpm[nearest == speed]
        spans.append((own.min() * np.exp(-SAME_SPEED), own.max() * np.exp(SAME_SPEED)))
        alike = (spans[-1][0] <= rpm) & (rpm <= spans[-1][1])
        recordings, mean = len(set(owners[alike])), lines[alike].mean(axis=0)
        by_spread = mean + z * (1 + recordings**-0.5) * lines[alike].std(axis=0)
        each = (lines[owners == owner] for owner in set(owners[alike]))
        highest = np.max([rows.mean(axis=0) + rows.std(axis=0) for rows in each], axis=0)
        by_drift = _LEAST_LINE_RATIO * np.maximum(highest, mean * _margin(false_alarm_rate, recordings))
        limits.append(np.maximum(by_spread, by_drift))
    return [np.array(spans, "f4").T, np.array(limits, "f4")]
