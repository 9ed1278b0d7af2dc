"""Mixed precision on JAX: how far each model's outputs move from float32's, and whether it still learns."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from absl import flags

import fdkeras
from experiments import common, jax_stacks, liteformer_paper
from experiments.common import FLAGS
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.sweeps.data import Data


@dataclass(frozen=True, kw_only=True)
class Drift:
    """The relative error of an untrained model's outputs on 32 windows, against float32 without TF32."""

    data: Data
    model: str

    def __str__(self) -> str:
        return f"{self.model} in mixed precision"

    def identity(self) -> dict[str, Any]:
        return {"drift": self.model, "data": self.data.digest, "fdkeras": fdkeras.__version__}

    def run(self, folder: Path) -> dict[str, Any]:
        import jax

        with jax.default_matmul_precision("highest"):
            exact = self._outputs("float32")
        errors = {
            f"{name}, {policy}": float(np.linalg.norm(output - exact[name]) / np.linalg.norm(exact[name]))
            for policy in jax_stacks.MIXED
            for name, output in self._outputs(policy).items()
        }
        return {"errors": errors, "device": jax.devices()[0].device_kind}

    def _outputs(self, policy: str) -> dict[str, np.ndarray]:
        import jax
        import keras

        from fdkeras.models import marks

        dataset = self.data.load()
        keras.utils.set_random_seed(0)
        with jax.default_device("cpu"):
            model = fdkeras.models.build(
                self.model,
                num_classes=len(dataset.labels),
                channels=len(dataset.channels),
                sample_rate_hz=dataset.sample_rate_hz,
                dtype=policy,
                pretrained=False,
            )
        model = marks.readings(model, marks.EMBEDDING)
        rng = np.random.default_rng(0)
        weights = [  # A head that starts at zero would hide any error.
            value if value.any() else 0.01 * rng.standard_normal(value.shape, np.float32)
            for value in map(np.array, model.trainable_variables)
        ]
        others = list(map(np.array, model.non_trainable_variables))
        windows = Windows.tile(list(map(Segment.whole, dataset.recordings)), model.input_shape[1])
        return jax.device_get(jax.jit(model.stateless_call)(weights, others, windows.at_most(32).cut())[0])


def experiment() -> bool:
    data, folder = common.pin(FLAGS.data), common.results_folder()
    drifts, all_drifts = common.sweep(
        [({"model": name}, Drift(data=data, model=name)) for name in fdkeras.models.PRESETS]
    )
    note = f"{common.data_note(data)} {jax_stacks.trained_by(drifts)}".strip()
    errors = pd.DataFrame({run["model"]: run["errors"] for run in drifts}).T.rename_axis("model")
    facts = {"device": [run["device"] for run in drifts], "simulated": bool(common.data_note(data))}
    errors.assign(**facts).to_csv(folder / "liteformer_jax_drift.csv", float_format="%.2g", na_rep="nan")
    common.print_table("Relative error against float32", errors.map("{:.2g}".format), note)

    runs = []
    for policy in jax_stacks.MIXED:
        for row, seed in liteformer_paper.seeded(FLAGS.models):
            trial = liteformer_paper.trial(data, row, seed)
            described = {"model": row, "precision": policy, "seed": seed}
            runs.append((described, replace(trial, plan={**trial.plan, "precision": policy})))
    finished, complete = jax_stacks.sweep(runs)
    scores = pd.DataFrame(
        {name: run[name] for name in ("model", "precision", "seed", "device", "steps")}
        | {"accuracy": run["test"]["accuracy"], "simulated": bool(common.data_note(data))}
        for run in finished
    )
    scores.to_csv(folder / "liteformer_jax_mixed.csv", index=False, float_format="%.5g")
    groups = scores.groupby(["model", "precision"], sort=False)
    table = groups.agg(
        accuracy=("accuracy", common.mean_and_spread), seeds=("seed", "size"), fewest_steps=("steps", "min")
    )
    common.print_table("Trained and tested in mixed precision", table, note)
    return complete and all_drifts and bool(np.isfinite(errors.to_numpy()).all())


if __name__ == "__main__":
    liteformer_paper.define_protocol_flags()
    jax_stacks.define_flags()
    flags.DEFINE_list("models", "liteformer", "The paper's rows to train in each policy, as NAME or NAME=N.")
    common.start(experiment, jax_stacks.load_jax)
