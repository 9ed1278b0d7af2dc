"""A capped set of varied copies of the training windows, for layers that are run once and not every epoch."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from fdkeras.datasets.windows import Windows
from fdkeras.training.augmentation import add_noise, vary
from fdkeras.training.inference import Batch, Runner

_MILD_SHARE, _MILD_SNR_DB = 1 / 3, (0.0, 20.0)
_HEAVY_SNR_DB = (-14.0, 0.0)


def varied(windows: Windows, runner: Runner, seed: int) -> Iterator[Batch]:
    """Each window through another sensor at a slightly different speed, and a third with some noise."""
    for number, (samples, rpm) in enumerate(runner.batches(windows)):
        vary_seed, noise_seed = tf.unstack(tf.random.split([seed, number]))
        samples, speed = vary(samples, vary_seed)
        yield add_noise(samples, noise_seed, share=_MILD_SHARE, snr_db=_MILD_SNR_DB), rpm * speed


def drowned(windows: Windows, runner: Runner, seed: int) -> Iterator[Batch]:
    """Each window under more noise than it has signal."""
    for number, (samples, rpm) in enumerate(runner.batches(windows)):
        yield add_noise(samples, [seed, -1 - number], share=1, snr_db=_HEAVY_SNR_DB), rpm


def in_turn(classes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """About `count` positions, as many from each class, going through all of a class before any repeats."""
    present = np.unique(classes)
    each = -(-count // len(present))
    return np.concatenate([np.resize(rng.permutation(np.flatnonzero(classes == at)), each) for at in present])
