"""Times one training step of each model, at batch 32."""

import timeit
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


def training_steps(model: Any, policy: str, steps: int) -> Callable[[], Any]:
    """So many of the steps that `fdkeras train --recipe=paper` takes: forward, backward and Adam."""
    import tensorflow as tf

    from fdkeras.training.fitting import compile_for_training
    from fdkeras.training.recipes import paper_recipe

    windows, classes = batch()
    batches = iter(
        tf.data.Dataset.from_tensors((windows, np.eye(CLASSES, dtype=np.float32)[classes])).repeat()
    )
    compile_for_training(model, paper_recipe(model.name), steps_per_epoch=steps, policy=policy)
    model.optimizer.build(model.trainable_variables)
    model.make_train_function()
    return lambda: [model.train_function(batches) for _ in range(steps // model.steps_per_execution)]


def experiment() -> bool:
    from fdkeras.models import cost

    print(f"| model | step, {FLAGS.precision} (ms) | GFLOP/s |\n| --- | --- | --- |")
    for name in FLAGS.models or [
        name for name, preset in fdkeras.models.PRESETS.items() if preset.paper_size
    ]:
        model = fdkeras.models.build(name, num_classes=CLASSES, dtype=FLAGS.precision)
        _, seconds = timeit.repeat(training_steps(model, FLAGS.precision, FLAGS.steps), number=1, repeat=2)
        ms = 1000 * seconds / FLAGS.steps
        # Two operations to a multiply-accumulate, and the backward pass is twice the forward one.
        print(f"| {name} | {ms:.0f} | {32 * 6 * cost.flops(model) / ms / 1e6:.0f} |", flush=True)
    return True


if __name__ == "__main__":
    flags.DEFINE_enum("precision", "float32", ["float32", "mixed_bfloat16"], "The policy.")
    flags.DEFINE_integer("steps", 5, "Timed steps, of which the mean counts.", lower_bound=1)
    flags.DEFINE_list("models", None, "The default is all of the LiteFormer paper's.")
    common.start(experiment)
