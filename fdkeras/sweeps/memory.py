"""A model's peak memory, as a task for the sweep runner."""

import gc
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import fdkeras
from fdkeras.sweeps.start_up import import_tensorflow_quietly


@dataclass(frozen=True, kw_only=True)
class PeakMemory:
    """The most that TensorFlow's allocator holds during a float32 step at batch 32, in training and in test.

    On a CPU only oneDNN's allocator keeps count, and only of large tensors. Without it, both are None.
    """

    model: str
    options: Mapping[str, Any]
    classes: int
    channels: int

    def identity(self) -> dict[str, Any]:
        return vars(self) | {"device": _device(), "fdkeras": fdkeras.__version__}

    def run(self, folder: Path) -> dict[str, Any]:
        import_tensorflow_quietly()
        import keras
        import tensorflow as tf

        from fdkeras.training.fitting import compile_for_training
        from fdkeras.training.recipes import paper_recipe

        def peak_mb(step: Callable[[], Any]) -> float | None:
            step()  # The first call traces, and makes the optimiser's state.
            tf.config.experimental.reset_memory_stats(_device())
            step()
            return (tf.config.experimental.get_memory_info(_device())["peak"] - before) / 2**20 or None

        keras.backend.clear_session()
        gc.collect()
        before = tf.config.experimental.get_memory_info(_device())["current"]
        model = fdkeras.models.build(
            self.model, num_classes=self.classes, channels=self.channels, **self.options
        )
        windows = np.random.default_rng(0).standard_normal((32, *model.input_shape[1:]), np.float32)
        targets = np.eye(self.classes, dtype=np.float32)[np.arange(32) % self.classes]
        test_mb = peak_mb(lambda: model.predict_on_batch(windows))
        compile_for_training(model, paper_recipe(self.model), steps_per_epoch=1, policy="float32")
        return {"test_mb": test_mb, "training_mb": peak_mb(lambda: model.train_on_batch(windows, targets))}


def _device() -> str:
    import tensorflow as tf

    return "GPU:0" if tf.config.get_visible_devices("GPU") else "CPU:0"
