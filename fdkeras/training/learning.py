"""Builds the model that a plan asks for, and fits it the way that its recipe says."""

import logging
import random
from functools import partial
from pathlib import Path

import keras

from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.healthy import ANOMALOUS, HEALTHY
from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.errors import FdkerasError
from fdkeras.models import build
from fdkeras.models.presets import takes_rpm
from fdkeras.training.detection import fit_detector
from fdkeras.training.devices import choose_strategy
from fdkeras.training.finishing import finish
from fdkeras.training.fitting import Fit, fit
from fdkeras.training.plan import Plan
from fdkeras.training.recipes import Detection, Recipe, Stacking
from fdkeras.training.stacking import fit_stacked

_log = logging.getLogger(__name__)


def learn(
    plan: Plan, dataset: Dataset, split: Split, window: int, checkpoint: Path | None = None
) -> tuple[keras.Model, Fit]:
    """The model comes back in float32, whatever it was trained in, so it answers alike on every machine."""
    callers_state = random.getstate()
    random.seed(plan.seed)  # Keras draws its layers' seeds from Python's generator.
    try:
        return _learn(plan, dataset, split, window, checkpoint)
    finally:
        random.setstate(callers_state)


def _learn(
    plan: Plan, dataset: Dataset, split: Split, window: int, checkpoint: Path | None
) -> tuple[keras.Model, Fit]:
    labels, recipe, seed = labels_of(plan, dataset), plan.recipe, plan.seed
    with_rpm = takes_rpm(plan.model, plan.options) and _all_have_rpm(dataset)
    new_model = partial(
        build,
        plan.model,
        num_classes=len(labels),
        window=window,
        channels=len(dataset.channels),
        sample_rate_hz=dataset.sample_rate_hz,
        with_rpm=with_rpm,
        highest_rpm=max(speeds_rpm(split)) if with_rpm else None,
        yamnet=plan.yamnet,
        pretrained=not plan.parent,
        **plan.options,
    )
    if isinstance(recipe, Recipe):
        with choose_strategy(multi_gpu=plan.multi_gpu, batch_size=recipe.batch_size).scope():
            learner = new_model(
                dtype=plan.policy, window=recipe.training_window(window, dataset.sample_rate_hz)
            )
        if plan.parent:
            plan.parent.hand_to_network(learner, labels)
        fitted = fit(learner, split, labels, plan, checkpoint)
    else:
        learner, folds = new_model(dtype=plan.policy), split.folds
        windows = folds.windows if folds else windows_to_read(recipe, split.train, window)
        if isinstance(recipe, Detection):
            fitted = fit_detector(learner, windows, recipe, folds=folds, seed=seed)
        else:
            fitted = fit_stacked(learner, windows, labels, plan, folds)
    model = new_model(dtype="float32", pretrained=False)
    model.set_weights(learner.get_weights())
    if isinstance(plan.recipe, Recipe):
        rate_hz = dataset.sample_rate_hz
        share = lowest_rate_hz(plan, dataset) / rate_hz
        model = finish(model, split, labels, sample_rate_hz=rate_hz, share_of_band=share)
    return model, fitted


def windows_to_read(recipe: Stacking | Detection, segments: list[Segment], window: int) -> Windows:
    """The windows that a closed-form fit learns from."""
    if isinstance(recipe, Stacking):
        recipe = recipe.for_channels(len(segments[0].recording.channels))
    return Windows.tile(segments, window).by_class_at_most(recipe.most_windows).live()


def labels_of(plan: Plan, dataset: Dataset) -> list[str]:
    if isinstance(plan.recipe, Detection):
        return [ANOMALOUS, HEALTHY]
    if len(dataset.labels) < 2:
        raise FdkerasError(
            f"{dataset.manifest.name} has only one class, {dataset.labels[0]}. Add recordings of at least "
            "one more or, if these are all healthy, pass --healthy_only."
        )
    return dataset.labels


def lowest_rate_hz(plan: Plan, dataset: Dataset) -> float:
    """The lowest rate at which a recording has all of the band that the model learned from."""
    return plan.preset.lowest_rate_hz(min(dataset.lowest_rate_hz, dataset.sample_rate_hz))


def speeds_rpm(split: Split) -> list[float]:
    """The speeds that training has, to three digits."""
    return sorted({float(f"{each.recording.rpm:.3g}") for each in split.train if each.recording.rpm})


def _all_have_rpm(dataset: Dataset) -> bool:
    lacking = [recording.name for recording in dataset.recordings if recording.rpm is None]
    if 0 < len(lacking) < len(dataset.recordings):
        _log.warning("No rpm is used, because %d recordings have none, such as %s.", len(lacking), lacking[0])
    return not lacking
