"""Contests in training: single steps, and the whole command."""

import itertools
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import torch

import fdkeras
from experiments import step_times
from experiments.speed.contest import Contest, Side, python
from experiments.speed.torch_twins import take_step, twin_of
from fdkeras.training.precision import choose_policy

_STEPS = {"liteformer": 5, "wdcnn": 25}  # In one call.


def liteformer_step(cwru_dir: str, scratch: Path) -> Iterator[Contest]:
    """Without native bfloat16 both sides would only emulate it, so that contest is left out."""
    model = _stirred("liteformer")
    eager = {"PyTorch eager, float32": _torch_step(model)}
    yield Contest(
        work="LiteFormer training step",
        ours={"float32": _our_step(model, "float32"), "its dense products alone": _dense_products()},
        peers=eager | {"PyTorch compiled, float32": _torch_step(model, compiled=True)},
        calls=1,
        units=_STEPS["liteformer"],
    )
    if choose_policy("auto") == "mixed_bfloat16":
        yield Contest(
            work="LiteFormer training step",
            ours={"bfloat16": _our_step(model, "mixed_bfloat16")},
            peers=eager
            | {
                "PyTorch eager, autocast": _torch_step(model, autocast=True),
                "PyTorch compiled, autocast": _torch_step(model, autocast=True, compiled=True),
            },
            calls=1,
            units=_STEPS["liteformer"],
        )


def wdcnn_step(cwru_dir: str, scratch: Path) -> Iterator[Contest]:
    model = _stirred("wdcnn")
    yield Contest(
        work="WDCNN training step",
        ours={"float32": _our_step(model, "float32")},
        peers={"PyTorch eager": _torch_step(model)},
        units=_STEPS["wdcnn"],
    )


def whole_command(cwru_dir: str, scratch: Path) -> Iterator[Contest]:
    """Each of our turns has the next seed."""
    seeds = itertools.count()

    def ours() -> str:
        out = scratch / f"halves-{(seed := next(seeds))}"
        data = ["--data=cwru", f"--data_dir={cwru_dir}", "--split=halves"]
        python("fdkeras", "train", *data, "--model=liteformer", f"--seed={seed}", f"--out={out}")
        return f"{json.loads((out / 'run.json').read_text())['scores']['accuracy']:.2%}"

    yield Contest(
        work="Files to a LiteFormer's score on the paper's split",
        ours={"fdkeras train": ours},
        peers={
            "30 epochs in PyTorch": lambda: (
                f"{float(python('experiments.speed.torch_command', cwru_dir)):.2%}"
            )
        },
        calls=0,
        peers_once=True,
    )


def _stirred(name: str) -> Any:
    """Norms that are still ones and zeros would hide a wrong mapping to the twin."""
    model, rng = fdkeras.models.build(name, num_classes=step_times.CLASSES), np.random.default_rng(0)
    model.set_weights([each + rng.uniform(-0.05, 0.05, each.shape) for each in model.get_weights()])
    return model


def _our_step(start: Any, policy: str) -> Side:
    model = fdkeras.models.build(start.name, num_classes=step_times.CLASSES, dtype=policy)
    model.set_weights(start.get_weights())
    return step_times.training_steps(model, policy, _STEPS[model.name])


def _torch_step(start: Any, *, autocast: bool = False, compiled: bool = False) -> Side:
    twin = twin_of(start).train()
    optimizer, batch = torch.optim.Adam(twin.parameters(), 1e-3), map(torch.tensor, step_times.batch())
    step = partial(take_step, torch.compile(twin) if compiled else twin, optimizer, *batch, autocast=autocast)
    return lambda: [step() for _ in range(_STEPS[start.name])]


def _dense_products() -> Side:
    """The 14 dense layers' products, forward and backward, with nothing between: no step can be faster."""
    rows = tf.Variable(tf.random.normal((32 * 256, 64)))
    kernels = [tf.Variable(tf.random.normal(shape) / shape[0] ** 0.5) for shape in [(64, 256), (256, 64)] * 7]

    @tf.function(autograph=False)
    def step() -> Any:
        with tf.GradientTape() as tape:
            x = rows
            for kernel in kernels:
                x = x @ kernel
        return tape.gradient(x, [rows, *kernels], x)

    return lambda: [step() for _ in range(_STEPS["liteformer"])]
