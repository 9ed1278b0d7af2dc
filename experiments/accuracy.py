"""The six tasks: every method's score, fusion's ablation, and how far its status can be trusted."""

from typing import Any

import numpy as np
import pandas as pd
from absl import flags

import fdkeras
from experiments import common
from experiments.attempts import Attempt
from experiments.common import FLAGS
from experiments.peers import PEERS
from experiments.six_tasks import FOLDS, Rigs
from fdkeras.sweeps.runner import Task

_ABLATIONS = {
    "without yamnet": "envelope,spectrum,match",
    "without envelope": "yamnet,spectrum,match",
    "without spectrum": "yamnet,envelope,match",
    "without match": "yamnet,envelope,spectrum",
}


def define_flags() -> None:
    common.define_sweep_flags()
    common.define_rig_flags()
    flags.DEFINE_list("methods", ["fusion", "yamnet", "liteformer", *PEERS], "Each as NAME, or NAME=SEEDS.")
    flags.DEFINE_integer("seeds", 3, "Runs of each method.", lower_bound=1)
    flags.DEFINE_integer("ablation_seeds", 1, "Runs of fusion without each of its branches.", lower_bound=0)


def runs() -> list[tuple[dict[str, Any], Task]]:
    rigs = Rigs(FLAGS.cwru_dir, FLAGS.hit_dir)
    rows: list[tuple[str, str, dict[str, str], int]] = [
        (name, name, {}, seed)
        for name, seed in common.seeded(FLAGS.methods, [*fdkeras.models.PRESETS, *PEERS])
    ]
    for name, kept in _ABLATIONS.items():
        rows += [(name, "fusion", {"branches": kept}, seed) for seed in range(FLAGS.ablation_seeds)]
    return [
        (
            {"method": name, "name": task, "fold": fold, "seed": seed},
            Attempt(rigs=rigs, task=task, fold=fold, seed=seed, method=method, plan={"options": options}),
        )
        for name, method, options, seed in rows
        for task, folds in FOLDS.items()
        for fold in range(folds)
    ]


def experiment() -> bool:
    finished, complete = common.sweep(runs())
    finished += _with_liteformer(finished)
    keys = ["method", "seed", "name", "fold"]
    kept = ("truth", "label", "confidence", "status")
    clips = pd.concat(
        pd.DataFrame({key: run[key] for key in (*keys, *kept) if key in run}) for run in finished
    )
    clips["right"] = clips.truth == clips.label
    by_fold = clips.groupby([*keys, "truth"], sort=False).right.mean().groupby(keys, sort=False).mean()
    by_task = by_fold.groupby(keys[:3], sort=False).mean().unstack()[list(FOLDS)]
    by_task["mean"] = by_task.mean(axis=1, skipna=False)
    by_task.to_csv(common.results_folder() / "six_tasks.csv", float_format="%.4f")
    by_method = by_task.groupby("method", sort=False)
    table = (100 * by_method.mean()).map("{:.1f}".format)
    table = table.assign(mean=by_method["mean"].agg(common.mean_and_spread), seeds=by_method.size())
    common.print_table("Balanced accuracy in %", table.loc[clips.method.unique()], "")

    if len(fusion := clips[clips.method == "fusion"]):
        by_name = {
            name: _trust(part) for name, part in [*fusion.groupby("name", sort=False), ("all", fusion)]
        }
        common.print_table(
            "fusion's status, in % of clips", pd.DataFrame.from_dict(by_name, orient="index"), ""
        )
    return complete


def _trust(clips: pd.DataFrame) -> dict[str, str]:
    shares = {status: np.mean(clips.status == status) for status in ("ok", "uncertain", "unfamiliar")}
    shares |= {"right when ok": clips[clips.status == "ok"].right.mean()}
    shares |= {"mean confidence": clips.confidence.mean(), "right": clips.right.mean()}
    return {name: f"{100 * share:.1f}" for name, share in shares.items()}


def _with_liteformer(finished: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What LiteFormer would add as one more branch: the product of its probabilities and fusion's."""
    by_key: dict[tuple[Any, ...], Any] = {
        (run["method"], run["name"], run["fold"], run["seed"]): run for run in finished
    }
    joined = []
    for (method, *fold), run in by_key.items():
        if method == "fusion" and (other := by_key.get(("liteformer", *fold))):
            product = pd.DataFrame(run["probabilities"]) * pd.DataFrame(other["probabilities"])
            joined.append(run | {"method": "times liteformer", "label": product.idxmax(axis=1).tolist()})
    return joined


if __name__ == "__main__":
    define_flags()
    common.start(experiment)
