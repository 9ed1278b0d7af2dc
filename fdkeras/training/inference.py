"""Runs a model over many windows, a batch at a time."""

from math import prod

import keras
import numpy as np
import tensorflow as tf

from fdkeras.datasets.windows import Windows

_SAMPLES_PER_BATCH = 1 << 17


class Runner:
    """Traces the model once, for any number of windows."""

    def __init__(self, model: keras.Model) -> None:
        signature = [tf.TensorSpec(model.input_shape, tf.float32)]
        self._call = tf.function(
            lambda x: model(x, training=False), input_signature=signature, autograph=False
        )
        self._batch_size = max(1, _SAMPLES_PER_BATCH // prod(model.input_shape[1:]))

    def __call__(self, windows: Windows) -> np.ndarray:
        return np.concatenate([self._call(batch).numpy() for batch in windows.batches(self._batch_size)])
