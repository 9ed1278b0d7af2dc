"""Fits the healthy-only detector, and sets its alarm from healthy windows that it was not fitted on."""

import time
from itertools import chain

import keras
import numpy as np
from scipy import special, stats

from fdkeras.datasets.folds import Folds, make_folds
from fdkeras.datasets.windows import Windows
from fdkeras.errors import FdkerasError
from fdkeras.layers import Alarm, AnomalyScore
from fdkeras.models import marks
from fdkeras.training import views
from fdkeras.training.fitting import Fit
from fdkeras.training.inference import Runner
from fdkeras.training.recipes import Detection
from fdkeras.training.templates import states


def fit_detector(
    model: keras.Model, windows: Windows, recipe: Detection, *, folds: Folds | None, seed: int
) -> Fit:
    """Sets `model`'s weights. With `folds`, the whole procedure is first run without each, to score it."""
    started = time.perf_counter()
    layer = model.get_layer(marks.ANOMALY)
    runner = Runner(keras.Model(model.input, layer.input))
    varied = views.in_turn(np.zeros(len(windows)), recipe.varied_views, np.random.default_rng(seed))
    parts = runner.over(
        chain(runner.batches(windows), views.varied(windows[varied], runner, seed, noisy=False))
    )
    sources = np.r_[np.arange(len(windows)), varied]
    cached = time.perf_counter()

    def healthy_states(among: np.ndarray) -> list[np.ndarray]:
        masks = states(np.hstack([parts[0][among], parts[2][among]]), windows.owners[among])
        return [np.stack([part[among[mask]].mean(axis=0) for mask in masks]) for part in parts]

    def departures(rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        return np.asarray(AnomalyScore.departures([part[rows] for part in parts], healthy_states(among)))

    def units(among: np.ndarray) -> np.ndarray:
        inner = [
            departures(np.flatnonzero(np.isin(sources, among[held])), among[fitted])
            for fitted, held in make_folds(windows[among], seed=seed)
        ]
        if not inner:
            raise FdkerasError("The alarm can't be set from so little signal. Record three windows or more.")
        return _units(np.concatenate(inner), recipe.false_alarm_rate)

    held_out = np.zeros((len(windows), 2))
    for fitted, held in folds or []:
        held_out[held] = special.softmax(Alarm()(_scores(departures(held, fitted), units(fitted))), axis=1)
    everything = np.arange(len(windows))
    layer.set_weights([*healthy_states(everything), units(everything)])
    return Fit({}, cached - started, time.perf_counter() - cached, held_out if folds else None)


def _units(departures: np.ndarray, false_alarm_rate: float) -> np.ndarray:
    """Gives the three departures an equal say, and leaves `false_alarm_rate` of these scores above 1."""
    usual = np.sqrt(np.mean(departures.min(axis=1) ** 2, axis=0)) + 1e-6
    logs = np.log(_scores(departures, usual) + 1e-6)
    # A log-normal tail reaches rates that are rarer than one in all the windows.
    fitted = logs.mean() + logs.std() * stats.norm.isf(false_alarm_rate)
    return usual * np.exp(max(fitted, np.quantile(logs, 1 - false_alarm_rate)))


def _scores(departures: np.ndarray, units: np.ndarray) -> np.ndarray:
    return np.linalg.norm(departures / units, axis=2).min(axis=1)
