"""tf.data pipelines that cut windows as they are needed, so that memory follows the recordings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from fdkeras.layers.base import Tensor
from fdkeras.training.augmentation import augment, mask_patches


@dataclass(frozen=True)
class Examples:
    """`inputs` gives the windows, or their cached features, at some positions."""

    inputs: Callable[[np.ndarray], np.ndarray]
    targets: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.targets)


def training_batches(
    examples: Examples,
    *,
    batch_size: int,
    augmented: bool,
    masked: bool = False,
    seed: int,
    first_step: int = 0,
) -> tf.data.Dataset:
    """Endless shuffled batches. All are full, so that the training step has one shape."""

    def shuffled(turn: Tensor) -> Tensor:  # Dataset.shuffle would depend on the caller's global seed.
        turn_seed = tf.stack([tf.cast(seed, tf.int64), -1 - turn])
        return tf.random.experimental.stateless_shuffle(tf.range(len(examples), dtype=tf.int64), turn_seed)

    order = tf.data.Dataset.counter().map(tf.autograph.experimental.do_not_convert(shuffled)).unbatch()
    batches = _gather(examples, order.batch(batch_size, drop_remainder=True).skip(first_step))
    if augmented or masked:  # The step seeds each change, so that a resumed training makes the same ones.
        change = mask_patches if masked else augment
        batches = batches.enumerate(first_step).map(
            lambda step, batch: (change(batch[0], tf.stack([tf.cast(seed, tf.int64), step])), *batch[1:])
        )
    return batches.prefetch(2)


def ordered_batches(examples: Examples, *, batch_size: int) -> tf.data.Dataset:
    return _gather(examples, tf.data.Dataset.range(len(examples)).batch(batch_size))


def _gather(examples: Examples, positions: tf.data.Dataset) -> tf.data.Dataset:
    def lookup(at: np.ndarray) -> tuple[np.ndarray, ...]:
        return examples.inputs(at), examples.targets[at], examples.weights[at]

    shapes = [part.shape[1:] for part in lookup(np.zeros(1, np.int64))]

    def batch(at: Tensor) -> tuple[Tensor, ...]:
        parts = tf.numpy_function(lookup, [at], [tf.float32] * len(shapes))
        return tuple(
            tf.ensure_shape(part, (at.shape[0], *shape)) for part, shape in zip(parts, shapes, strict=True)
        )

    # There is nothing to tune, and an iterator's end can wait out the tuner's sleep of up to a minute.
    options = tf.data.Options()
    options.autotune.enabled = False
    return positions.map(tf.autograph.experimental.do_not_convert(batch)).with_options(options)
