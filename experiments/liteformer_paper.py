"""The LiteFormer paper: Tables I, IV and V, noise (Fig. 7), imbalance (Fig. 8) and Figs. 4 to 6."""

from typing import Any

import pandas as pd
from absl import flags

from experiments import common, liteformer_figures
from experiments.common import FLAGS, SNRS_DB
from fdkeras.cli.common_flags import given
from fdkeras.sweeps.data import Data
from fdkeras.sweeps.memory import PeakMemory
from fdkeras.sweeps.runner import Task
from fdkeras.sweeps.trials import Trial

# Each row of the paper, as model or model@depth, with its tables and its accuracy on CWRU.
PAPER = {
    "global_transformer@5": ("I", "99.64"),
    "local_transformer": ("I", "99.82"),
    "convformer_k3@5": ("I", "99.92"),
    "convformer_dilated": ("I", "99.97"),
    "global_transformer": ("IV", "99.73 ± 0.14"),
    "convformer_k3": ("IV", "99.98 ± 0.03"),
    "convformer_k16": ("IV", "99.87 ± 0.08"),
    "vit": ("V", "98.80 ± 0.41"),
    "cct": ("V", "99.92 ± 0.06"),
    "conformer": ("V", "100.00 ± 0.00"),
    "wdcnn": ("V", "99.69 ± 0.12"),
    "mscnn": ("V", "99.79 ± 0.07"),
    "resnet18": ("V", "99.58 ± 0.17"),
    "liteformer": ("IV, V", "100.00 ± 0.00"),
}
_STRESSED = "liteformer,cct,conformer,wdcnn,mscnn,resnet18"


def define_flags() -> None:
    common.define_flags("cwru")
    flags.DEFINE_list("models", list(PAPER), "The tables' rows. NAME=N gives one its own number of seeds.")
    flags.DEFINE_list("noise_models", _STRESSED, "Models to train with noise, each NAME or NAME=N.")
    flags.DEFINE_multi_float("noise_snr_db", SNRS_DB, "A level to train them at. Repeat it for more.")
    flags.DEFINE_list("imbalance_models", _STRESSED, "Models to train on imbalanced classes, likewise.")
    flags.DEFINE_integer("seeds", 10, "Runs of each model.", lower_bound=1)
    flags.DEFINE_integer("half_windows", 50, "Windows from each half of a recording.", lower_bound=1)
    flags.DEFINE_integer("batch_size", None, "The paper has 32, and 128 for gearboxes.", lower_bound=1)


def runs(data: Data) -> list[tuple[dict[str, Any], Task]]:
    def run(
        part: str, row: str, seed: int, level: float | None = None, **how: Any
    ) -> tuple[dict[str, Any], Task]:
        model, options = _model(row)
        plan = common.plan(
            model, recipe="paper", seed=seed, options=options, changes=given(FLAGS, "batch_size")
        )
        trial = Trial(data=data, plan=plan, split="halves", half_windows=FLAGS.half_windows, **how)
        return {"part": part, "model": row, "seed": seed, "level": level}, trial

    dataset = data.load()
    shape: dict[str, Any] = {"classes": len(dataset.labels), "channels": len(dataset.channels)}
    return [
        *(run("clean", row, seed, test_snrs_db=SNRS_DB) for row, seed in common.seeded(FLAGS.models, PAPER)),
        *(
            run("noise", row, seed, snr, train_snr_db=snr)
            for row, seed in common.seeded(FLAGS.noise_models, PAPER)
            for snr in FLAGS.noise_snr_db
        ),
        *(
            run("imbalance", row, seed, group, train_shares=common.imbalance_shares(data, group))
            for row, seed in common.seeded(FLAGS.imbalance_models, PAPER)
            for group in (2, 3)
        ),
        *(
            (
                {"part": "memory", "model": row},
                PeakMemory(model=_model(row)[0], options=_model(row)[1], **shape),
            )
            for row in dict(common.seeded(FLAGS.models, PAPER))
        ),
    ]


def _model(row: str) -> tuple[str, dict[str, int]]:
    model, _, depth = row.partition("@")
    return model, {"depth": int(depth)} if depth else {}


def experiment() -> bool:
    data = common.pin(FLAGS.data)
    finished, complete = common.sweep(runs(data))
    note, folder = common.data_note(data), common.results_folder()
    scores = _scores(finished).assign(simulated=bool(note))
    scores.to_csv(folder / "liteformer_runs.csv", index=False, float_format="%.5g")
    common.print_table(f"Tables I, IV and V on {data.source}", _main_table(finished, scores), note)
    for title, part in [
        ("Fig. 7, trained clean: accuracy by the test's SNR in dB", "noise in test"),
        ("Fig. 7, trained and tested with noise: accuracy by SNR in dB", "noise"),
        ("Fig. 8: accuracy by imbalance group", "imbalance"),
    ]:
        if len(chosen := scores[scores.part == part]):
            by_level = chosen.groupby(["model", "level"], sort=False).accuracy
            table = (
                by_level.agg(common.mean_and_spread)
                .unstack()
                .sort_index(axis=1)
                .rename(columns="{:g}".format)
            )
            common.print_table(title, table.assign(seeds=chosen.groupby("model").seed.nunique()), note)
    liteformer_figures.stress(scores, folder / "liteformer_noise_and_imbalance.png", note)
    if first := next(
        (run for run in finished if (run["part"], run["model"]) == ("clean", "liteformer")), None
    ):
        liteformer_figures.inside(first["folder"], first["task"], folder, note)
    return complete


def _scores(finished: list[dict[str, Any]]) -> pd.DataFrame:
    rows = []
    for run in (run for run in finished if run["part"] != "memory"):
        row = {name: run[name] for name in ("part", "model", "seed", "level", "precision")}
        rows.append(row | {"accuracy": run["test"]["accuracy"]})
        for snr, accuracy in zip(run["task"].test_snrs_db, run["noisy_test_accuracy"], strict=True):
            rows.append(row | {"part": "noise in test", "level": snr, "accuracy": accuracy})
    return pd.DataFrame(rows, columns=["part", "model", "seed", "level", "precision", "accuracy"])


def _main_table(finished: list[dict[str, Any]], scores: pd.DataFrame) -> pd.DataFrame:
    memory = {run["model"]: run for run in finished if run["part"] == "memory"}
    rows = {}
    for row, run in {run["model"]: run for run in finished if run["part"] == "clean"}.items():
        accuracy = scores[(scores.part == "clean") & (scores.model == row)].accuracy
        peaks = {side: memory.get(row, {}).get(f"{side}_mb") for side in ("training", "test")}
        rows[row] = {
            "table": PAPER[row][0],
            "accuracy": common.mean_and_spread(accuracy),
            "seeds": len(accuracy),
            "paper, on CWRU": PAPER[row][1],
            "parameters": f"{run['parameters']:,}",
            "FLOPs (M)": f"{run['flops'] / 1e6:.3f}",
        } | {f"{side} MB": f"{peak:.0f}" if peak else "not measured" for side, peak in peaks.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


if __name__ == "__main__":
    define_flags()
    common.start(experiment)
