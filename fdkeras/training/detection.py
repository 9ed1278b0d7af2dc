"""Fits the healthy-only detector, and sets its alarm from healthy windows that it was not fitted on."""

import time

import keras
import numpy as np
from scipy import special, stats

from fdkeras.datasets.folds import Folds, make_folds
from fdkeras.datasets.windows import Windows
from fdkeras.errors import FdkerasError
from fdkeras.layers import Alarm, AnomalyScore
from fdkeras.models import marks
from fdkeras.training.fitting import Fit
from fdkeras.training.inference import Runner
from fdkeras.training.recipes import Detection
from fdkeras.training.templates import states

# What another day does to a healthy machine's spectral shape (dB), envelope lines and level (dB).
_LEAST_USUAL = (1.0, 1.0, 1.5)
_SPREAD_BETWEEN_RECORDINGS = 0.42  # Of a score's log.


def fit_detector(
    model: keras.Model, windows: Windows, recipe: Detection, *, folds: Folds | None, seed: int
) -> Fit:
    """Sets `model`'s weights. With `folds`, the whole procedure is first run without each, to score it."""
    started = time.perf_counter()
    layer = model.get_layer(marks.ANOMALY)
    parts = Runner(keras.Model(model.input, layer.input))(windows)
    cached = time.perf_counter()

    def healthy_states(among: np.ndarray) -> list[np.ndarray]:
        masks = states(np.hstack([parts[0][among], parts[2][among]]), windows.owners[among])
        return [np.stack([part[among[mask]].mean(axis=0) for mask in masks]) for part in parts]

    def departures(rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.asarray(AnomalyScore.departures([part[rows] for part in parts], healthy_states(among)))

    def units(among: np.ndarray) -> np.ndarray:
        inner = [
            departures(among[held], among[fitted]) for fitted, held in make_folds(windows[among], seed=seed)
        ]
        if not inner:
            raise FdkerasError("The alarm can't be set from so little signal. Record five windows or more.")
        return _units(np.concatenate(inner), recipe.false_alarm_rate, len(set(windows.owners[among])))

    held_out = np.zeros((len(windows), 2))
    for fitted, held in folds or []:
        held_out[held] = special.softmax(
            Alarm()(AnomalyScore.score(departures(held, fitted), units(fitted))), axis=1
        )
    everything = np.arange(len(windows))
    layer.set_weights([*healthy_states(everything), units(everything)])
    return Fit({}, cached - started, time.perf_counter() - cached, held_out if folds else None)


def _units(departures: np.ndarray, false_alarm_rate: float, recordings: int) -> np.ndarray:
    """Gives the three departures an equal say, and leaves at most `false_alarm_rate` of these scores above 1.

    A few recordings show little of how the next will differ, so the margin grows as their number falls.
    """
    usual = np.maximum(np.sqrt(np.mean(departures.min(axis=1) ** 2, axis=0)), _LEAST_USUAL)
    seen = np.quantile(AnomalyScore.score(departures, usual), 1 - false_alarm_rate)
    margin = np.exp(stats.norm.isf(false_alarm_rate) * _SPREAD_BETWEEN_RECORDINGS / np.sqrt(recordings))
    return usual * max(seen, 1) * margin
