"""Runs a model over many windows, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from math import prod
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fdkeras.datasets.windows import Windows
from fdkeras.layers import SpectrumMatch
from fdkeras.layers.base import Tensor

Batch = tuple[Tensor, Tensor]  # Samples and rpm.
_SAMPLES_PER_BATCH = 1 << 18


class Runner:
    """Traces the model once, for any number of windows. It returns arrays, nested as the outputs are.

    A `function` of samples and rpm, made of the model's layers, takes the model's place.
    """

    def __init__(self, model: keras.Model, function: Callable[[Tensor, Tensor], Any] | None = None) -> None:
        def call(samples: Tensor, rpm: Tensor) -> Any:
            with keras.StatelessScope(fixed):
                if function:
                    return function(samples, rpm)
                return model([samples, rpm] if len(model.inputs) > 1 else samples, training=False)

        # As constants, the remembered spectra are put under each level of noise once, not in every call.
        matches = [layer for layer in model.layers if isinstance(layer, SpectrumMatch)]
        fixed = [(layer.templates, layer.templates.numpy()) for layer in matches]
        shape, graph = model.inputs[0].shape, tf.function(call, autograph=False)
        self._traced = cache(lambda: graph.get_concrete_function(tf.TensorSpec(shape), tf.TensorSpec([None])))
        self._batch_size = int(np.clip(_SAMPLES_PER_BATCH // prod(shape[1:]), 1, 64))

    def __call__(self, windows: Windows) -> Any:
        return self.over(self.batches(windows))

    def batches(self, windows: Windows) -> Iterator[Batch]:
        parts = (windows[at : at + self._batch_size] for at in range(0, len(windows), self._batch_size))
        return ((part.cut(), part.rpm()) for part in parts)

    def on_array(self, windows: np.ndarray, rpm: float | None) -> Any:
        parts = np.array_split(windows, -(-len(windows) // min(2 * self._batch_size, 64)))
        return self.over((part, np.full(len(part), rpm, np.float32)) for part in parts)

    def over(self, batches: Iterable[Batch]) -> Any:
        outputs = [self._run(*batch) for batch in batches]
        return keras.tree.map_structure(lambda *parts: np.concatenate(parts), *outputs)

    def _run(self, samples: Tensor, rpm: Tensor) -> Any:
        if len(samples) > 1:
            return self._traced()(
                tf.convert_to_tensor(samples, tf.float32), tf.convert_to_tensor(rpm, tf.float32)
            )
        # On a CPU without AVX-512, oneDNN convolves a batch of one a hundred times slower than one of two.
        twice = self._run(np.repeat(samples, 2, axis=0), np.repeat(rpm, 2))
        return keras.tree.map_structure(lambda output: output.numpy()[:1], twice)
