"""Runs trials on Keras's JAX backend, the seeds of each stacked into one task. It needs no TensorFlow."""

import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from absl import flags

import fdkeras
from experiments import common
from experiments.common import FLAGS
from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.errors import check_choice, import_extra
from fdkeras.sweeps.trials import Trial

if TYPE_CHECKING:
    import keras

    from experiments.jax_learners import Learners
    from fdkeras.training.recipes import Recipe

MIXED = ("mixed_bfloat16", "mixed_float16")


@dataclass(frozen=True, kw_only=True)
class Stack:
    """Trials with the paper's recipe that differ only in their seeds. Keras is imported late, as in `Trial`.

    With `watch_test`, the history has each epoch's test accuracy. The last epoch is scored in any case.
    """

    trials: tuple[Trial, ...]
    watch_test: bool = False

    def __str__(self) -> str:
        return f"{self.trials[0]} to {self.trials[-1].seed}"

    def identity(self) -> dict[str, Any]:
        return vars(self) | {
            "trials": [vars(trial) | {"data": trial.data.digest} for trial in self.trials],
            "recipe": asdict(self._recipe()),
            "backend": "jax",
            "fdkeras": fdkeras.__version__,
        }

    def model(self, trial: Trial) -> "keras.Model":
        dataset, plan = trial.data.load(), trial.plan
        sizes: dict[str, Any] = {"num_classes": len(dataset.labels), "channels": len(dataset.channels)}
        return fdkeras.models.build(plan["model"], dtype=plan["precision"], **sizes, **plan["options"])

    def sides(self, trial: Trial, window: int) -> Split:
        return trial.sides(window)

    def windows_by_epoch(self, windows: np.ndarray) -> Iterable[Any]:
        import jax

        return itertools.repeat(jax.device_put(windows))

    def run(self, folder: Path) -> dict[str, Any]:
        import jax

        from experiments.jax_learners import Learners
        from fdkeras.models import cost

        precision, models = self.trials[0].plan["precision"], self._models()
        learners, window = Learners(models, scale_loss=precision == "mixed_float16"), models[0].input_shape[1]
        splits = [self.sides(trial, window) for trial in self.trials]
        windows, classes = self._cut([split.train for split in splits], window)
        test = self._cut([split.test for split in splits], window)
        history, seeds = defaultdict(list), [trial.seed for trial in self.trials]
        for losses in learners.fit(self.windows_by_epoch(windows), classes, self._recipe(), seeds):
            history["loss"].append(losses.tolist())
            if self.watch_test:
                history["test_accuracy"].append(_accuracies(learners, *test))
        noisy_tests = (
            trial.noisy_tests(split, window) for trial, split in zip(self.trials, splits, strict=True)
        )
        noisy = [_accuracies(learners, *self._cut(sides, window)) for sides in zip(*noisy_tests, strict=True)]
        shared = {
            "parameters": cost.trainable_parameters(models[0]),
            "flops": cost.flops(models[0]),
            "precision": precision,
            "device": jax.devices()[0].device_kind,
        }
        runs = [
            shared
            | {
                "test": {"accuracy": accuracy},
                "noisy_test_accuracy": [each[at] for each in noisy],
                "history": {name: [each[at] for each in epochs] for name, epochs in history.items()},
                "steps": int(learners.state.steps[at]),
            }
            for at, accuracy in enumerate(_accuracies(learners, *test))
        ]
        return {"runs": runs}

    def _recipe(self) -> "Recipe":
        from fdkeras.training.recipes import paper_recipe

        plan = self.trials[0].plan
        return replace(paper_recipe(plan["model"]), **plan["changes"])

    def _models(self) -> list["keras.Model"]:
        import jax
        import keras

        keras.backend.clear_session()
        models = []
        with jax.default_device("cpu"):  # On a shared GPU, each small initialiser would wait its turn.
            for trial in self.trials:
                keras.utils.set_random_seed(trial.seed)
                models.append(self.model(trial))
        return models

    def _cut(self, sides: Sequence[list[Segment]], window: int) -> tuple[np.ndarray, np.ndarray]:
        tiled, labels = [Windows.tile(side, window) for side in sides], self.trials[0].data.load().labels
        return np.stack([each.cut() for each in tiled]), np.stack([each.classes(labels) for each in tiled])


def _accuracies(learners: "Learners", windows: np.ndarray, classes: np.ndarray) -> list[float]:
    return np.mean(learners.logits(windows).argmax(axis=-1) == classes, axis=1).tolist()


def define_flags() -> None:
    """To follow `common.define_flags`."""
    flags.DEFINE_integer("stack", 5, "Seeds to train at once. Memory grows with it.", lower_bound=1)
    FLAGS.set_default("precision", "float32")


def load_jax() -> None:
    """Chooses the backend here and in local workers, which share the GPU and what they have compiled."""
    check_choice("precision on JAX", FLAGS.precision, ["float32", *MIXED])
    os.environ["KERAS_BACKEND"] = "jax"
    os.environ.setdefault("XLA_PYTHON_CLIENT_ALLOCATOR", "platform")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(FLAGS.store).resolve() / "compiled"))
    import_extra("jax", "jax")


def sweep(
    runs: Sequence[tuple[dict[str, Any], Trial]],
    stack: Callable[[dict[str, Any], tuple[Trial, ...]], Stack] = lambda _, trials: Stack(trials=trials),
) -> tuple[list[dict[str, Any]], bool]:
    """As `common.sweep`. Runs described alike but for `seed` are stacked, and low seeds go first."""
    groups = defaultdict(list)
    for described, trial in runs:
        groups[trial.seed // FLAGS.stack, repr(described | {"seed": None})].append((described, trial))
    ordered = [groups[key] for key in sorted(groups, key=lambda key: key[0])]
    stacks, complete = common.sweep(
        [({"group": group}, stack(group[0][0], tuple(trial for _, trial in group))) for group in ordered]
    )
    finished = [
        described | result | {"task": trial}
        for each in stacks
        for (described, trial), result in zip(each["group"], each["runs"], strict=True)
    ]
    return finished, complete


def trained_by(finished: Sequence[dict[str, Any]]) -> str:
    """The line that goes on every table and figure made here."""
    return f"Run by JAX on {' and '.join(sorted({run['device'] for run in finished}))}."
