"""The one gradient-descent loop."""

import logging
import time
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import cast

import keras
import numpy as np
import tensorflow as tf

from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import WINDOWS_PER_CLASS, Windows
from fdkeras.errors import FdkerasError
from fdkeras.layers import FeatureScaling
from fdkeras.models import marks
from fdkeras.training import views
from fdkeras.training.checkpoints import Checkpoint
from fdkeras.training.inference import Runner
from fdkeras.training.optimizer import make_optimizer
from fdkeras.training.pipeline import Examples, ordered_batches, training_batches
from fdkeras.training.plan import Plan
from fdkeras.training.recipes import Recipe

_MOST_CACHED_WINDOWS = 2000
_MOST_CACHED_BYTES = 200_000_000
_MOST_MONITORED_WINDOWS = 128
_MOST_STEPS_AT_ONCE = 25

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    """Loss and accuracy by epoch, and the seconds spent on frozen features and on learning.

    A fit that was given folds has each window's probabilities from the time that it was `held_out`.
    """

    history: dict[str, list[float]]
    features_s: float
    learning_s: float
    held_out: np.ndarray | None = None


def fit(
    model: keras.Model, split: Split, labels: list[str], plan: Plan, checkpoint: Path | None = None
) -> Fit:
    """Trains `model` in place. The validation side is only watched, and the test side is not touched."""
    started, recipe, seed = time.perf_counter(), cast(Recipe, plan.recipe), plan.seed
    length, rng = model.input_shape[1], np.random.default_rng(seed)
    if recipe.steps_per_epoch:
        train = Windows.draw(
            split.train, length, recipe.epochs * recipe.steps_per_epoch * recipe.batch_size, rng
        )
    else:
        train = Windows.tile(split.train, length)
    sides = [train]
    if split.validation:
        sides.append(Windows.tile(split.validation, length).at_most(_MOST_MONITORED_WINDOWS))

    learner, frozen = model, None
    if marks.has(model, marks.FROZEN):
        with model.distribute_strategy.scope():
            learner = marks.after(model, marks.FROZEN)
        frozen = Runner(marks.up_to(model, marks.FROZEN))
        copies = 2 if recipe.augment else 1
        room = max(_MOST_CACHED_WINDOWS // copies, WINDOWS_PER_CLASS * len(labels))
        room = min(room, _MOST_CACHED_BYTES // (4 * copies * prod(learner.input_shape[1:])))
        sides[0] = train[:room].distinct() if recipe.steps_per_epoch else train.at_most(room)
    examples, *watched = (_examples(side, labels, frozen, recipe.class_weights) for side in sides)
    if frozen and recipe.augment:
        examples = _with_views(examples, frozen.over(views.varied(sides[0], frozen, seed)))
    if not plan.parent:  # Its head expects the scaling that it had.
        _adapt_scaling(model, examples)
    cached = time.perf_counter()

    batch_size = min(recipe.batch_size, len(examples))
    steps = recipe.steps_per_epoch or len(examples) // batch_size
    keeper = Checkpoint(checkpoint)
    with model.distribute_strategy.scope():
        compile_for_training(learner, recipe, steps_per_epoch=steps, policy=plan.policy)
        done = keeper.restore(learner)
    logs = [keras.callbacks.TensorBoard(str(plan.tensorboard), write_graph=False)] if plan.tensorboard else []
    learner.fit(
        training_batches(
            examples,
            batch_size=batch_size,
            augmented=recipe.augment and not frozen,
            masked=plan.options.get("masks", False),
            seed=seed,
            first_step=done * steps,
        ),
        validation_data=ordered_batches(watched[0], batch_size=64) if watched else None,
        initial_epoch=done,
        epochs=recipe.epochs,
        steps_per_epoch=steps,
        shuffle=False,
        verbose=0,
        callbacks=[_StopOnNan(), keeper, _Progress(), *logs],
    )
    return Fit(keeper.history, features_s=cached - started, learning_s=time.perf_counter() - cached)


def compile_for_training(model: keras.Model, recipe: Recipe, *, steps_per_epoch: int, policy: str) -> None:
    # Keras's loop over several steps fails under MirroredStrategy.
    most = 1 if tf.distribute.has_strategy() else _MOST_STEPS_AT_ONCE
    model.compile(
        optimizer=make_optimizer(recipe, steps_per_epoch, policy),
        loss=keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=recipe.label_smoothing),
        metrics=[keras.metrics.CategoricalAccuracy("accuracy")],
        # Between calls from Python the threads fall asleep. It must divide an epoch, or Keras would run on.
        steps_per_execution=max(n for n in range(1, most + 1) if steps_per_epoch % n == 0),
    )


def _examples(windows: Windows, labels: list[str], frozen: Runner | None, balanced: bool) -> Examples:
    classes = windows.classes(labels)
    counts = np.bincount(classes)
    weights = (
        len(classes) / (np.count_nonzero(counts) * counts[classes]) if balanced else np.ones(len(classes))
    )
    inputs = frozen(windows).__getitem__ if frozen else lambda at: windows[at].cut()
    return Examples(inputs, np.eye(len(labels), dtype=np.float32)[classes], weights.astype(np.float32))


def _with_views(plain: Examples, varied: np.ndarray) -> Examples:
    features = np.concatenate([plain.inputs(np.arange(len(plain))), varied])
    return Examples(features.__getitem__, np.tile(plain.targets, (2, 1)), np.tile(plain.weights, 2))


def _adapt_scaling(model: keras.Model, frozen_features: Examples) -> None:
    for layer in model.layers:
        if isinstance(layer, FeatureScaling):
            before = keras.Model(model.get_layer(marks.FROZEN).output, layer.input)
            batches = np.array_split(np.arange(len(frozen_features)), -(-len(frozen_features) // 64))
            layer.adapt(np.concatenate([before(frozen_features.inputs(at)) for at in batches]))


class _StopOnNan(keras.callbacks.Callback):
    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        if not np.isfinite(logs["loss"]):
            raise FdkerasError("Training diverged: the loss is not finite. Try --precision=float32.")


class _Progress(keras.callbacks.Callback):
    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        watched = f", validation accuracy {logs['val_accuracy']:.1%}" if "val_accuracy" in logs else ""
        _log.info("Epoch %d of %d: loss %.3f%s", epoch + 1, self.params["epochs"], logs["loss"], watched)
