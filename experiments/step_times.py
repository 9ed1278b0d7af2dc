"""Times one training step of each model, at batch 32."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from absl import flags

import fdkeras
from experiments import common
from experiments.common import FLAGS

CLASSES = 10


def batch() -> tuple[np.ndarray, np.ndarray]:
    """Noise, which takes as long as any signal, and its classes."""
    return np.random.default_rng(0).standard_normal((32, 2048, 1), np.float32), np.arange(32) % CLASSES


def training_step(model: Any, policy: str) -> Callable[[], Any]:
    """The step that `fdkeras train --recipe=paper` takes: forward, backward and Adam."""
    from fdkeras.training.fitting import compile_for_training
    from fdkeras.training.recipes import paper_recipe

    windows, classes = batch()
    targets = np.eye(CLASSES, dtype=np.float32)[classes]
    compile_for_training(model, paper_recipe(model.name), steps_per_epoch=1000, policy=policy)
    return lambda: model.train_on_batch(windows, targets)


def median_ms(step: Callable[[], Any], steps: int) -> float:
    """Two steps go first, untimed, to trace and to warm the caches."""
    seconds = []
    for _ in range(2 + steps):
        started = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds[2:]))


def experiment() -> bool:
    from fdkeras.models import cost

    print(f"| model | step, {FLAGS.precision} (ms) | GFLOP/s |\n| --- | --- | --- |")
    for name in FLAGS.models or [
        name for name, preset in fdkeras.models.PRESETS.items() if preset.paper_size
    ]:
        model = fdkeras.models.build(name, num_classes=CLASSES, dtype=FLAGS.precision)
        ms = median_ms(training_step(model, FLAGS.precision), FLAGS.steps)
        # Two operations to a multiply-accumulate, and the backward pass is twice the forward one.
        print(f"| {name} | {ms:.0f} | {32 * 6 * cost.flops(model) / ms / 1e6:.0f} |", flush=True)
    return True


def define_flags() -> None:
    flags.DEFINE_enum("precision", "float32", ["float32", "mixed_bfloat16"], "The policy.")
    flags.DEFINE_integer("steps", 7, "Timed steps, of which the median counts.", lower_bound=1)


if __name__ == "__main__":
    define_flags()
    flags.DEFINE_list("models", None, "The default is all of the LiteFormer paper's.")
    common.start(experiment)
