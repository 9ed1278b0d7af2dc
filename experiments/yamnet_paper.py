"""The YAMNet paper: Tables 1, 4 and 5 and Figs. 5 and 7 to 9, and what it left as future work."""

from collections import Counter
from typing import Any

import pandas as pd
from absl import flags

from experiments import common, yamnet_figures
from experiments.common import FLAGS, SNRS_DB
from fdkeras.errors import check_choice
from fdkeras.sweeps.data import Data
from fdkeras.sweeps.runner import Task
from fdkeras.sweeps.trials import Trial

# The recipe, the model's options, and the flag that counts the seeds.
VARIANTS: dict[str, tuple[str, dict[str, Any], str]] = {
    "paper": ("paper", {}, "other_seeds"),
    "paper, dropout 0.9": ("paper", {"dropout": 0.9}, "other_seeds"),
    "paper unfrozen": ("paper", {"unfreeze": 14}, "unfrozen_seeds"),
    "paper unfrozen, dropout 0.9": ("paper", {"unfreeze": 14, "dropout": 0.9}, "unfrozen_seeds"),
    "default": ("default", {}, "seeds"),
    "default, dropout 0.9": ("default", {"dropout": 0.9}, "other_seeds"),
}
_TRAINING_SHARES = (0.05, 0.1, 0.25, 0.5)
_SIDES = ("train", "validation", "test")


def define_flags() -> None:
    common.define_flags("cwru:A,cwru:B,cwru:C")
    flags.DEFINE_string("yamnet", None, "The folder or TF-Hub handle of YAMNet.")
    flags.DEFINE_string("split", "random", "The paper's is random. Any split of `fdkeras train` works.")
    flags.DEFINE_integer("seeds", 10, "Runs of our default.", lower_bound=1)
    flags.DEFINE_integer(
        "unfrozen_seeds", 3, "Runs with the backbone unfrozen, which are slow.", lower_bound=0
    )
    flags.DEFINE_integer("other_seeds", 3, "Runs of everything else.", lower_bound=0)


def runs(sources: list[Data]) -> list[tuple[dict[str, Any], Task]]:
    """The paper's part is run on every source, and the further questions on the last."""

    def run(data: Data, variant: str, seed: int, question: str = "", level: Any = None, **how: Any) -> Any:
        recipe, options, _ = VARIANTS[variant]
        changes = how.pop("changes", {})
        plan = common.plan(
            "yamnet", recipe=recipe, options=options, seed=seed, changes=changes, yamnet=FLAGS.yamnet
        )
        described = {
            "data": data.source,
            "variant": variant,
            "question": question,
            "level": level,
            "seed": seed,
        }
        return described, Trial(data=data, plan=plan, split=FLAGS.split, **how)

    found = [
        run(data, variant, seed)
        for variant, (_, _, seeds) in VARIANTS.items()
        for data in sources
        for seed in range(getattr(FLAGS, seeds))
    ]
    last = sources[-1]
    labels, imbalanced = last.load().labels, common.imbalance_shares(last, 3)
    for seed in range(FLAGS.other_seeds):
        for share in _TRAINING_SHARES:
            shares = dict.fromkeys(labels, share)
            found.append(run(last, "default", seed, "share of training clips", share, train_shares=shares))
        found.append(run(last, "default", seed, "trained clean, by SNR in dB", test_snrs_db=SNRS_DB))
        for snr in SNRS_DB:
            found.append(
                run(last, "default", seed, "trained with noise, by SNR in dB", snr, train_snr_db=snr)
            )
        for weighted in (False, True):
            how: dict[str, Any] = {"train_shares": imbalanced, "changes": {"class_weights": weighted}}
            found.append(run(last, "default", seed, "imbalanced, by class weights", weighted, **how))
    return found


def experiment() -> bool:
    check_choice("split", FLAGS.split, ["random", "auto", "group", "condition", "recording", "time"])
    sources = [common.pin(source) for source in FLAGS.data.split(",")]
    finished, complete = common.sweep(runs(sources))
    note, folder = common.data_note(*sources), common.results_folder()
    if not finished[0]["yamnet"]["official"]:
        note = f"{note} The YAMNet weights are not the official ones.".strip()
    scores = _scores(finished).assign(simulated=bool(common.data_note(*sources)))
    scores.to_csv(folder / "yamnet_runs.csv", index=False, float_format="%.5g")

    papers = [run for run in finished if not run["question"]]
    common.print_table("Table 1: clips on each side, in the first seed", _clip_counts(papers), note)
    groups = scores[scores.question == ""].groupby(["variant", "data"], sort=False)
    table = groups[list(_SIDES)].agg(common.mean_and_spread).assign(seeds=groups.size())
    table = table.join(groups[["epochs", "frozen_features_s", "learning_s"]].median().round(1))
    split = finished[0]["split"]
    common.print_table("Tables 4 and 5", table, f"{note} Split: {split['name']}. {split['caveat']}".strip())
    for question, asked in scores[scores.question != ""].groupby("question", sort=False):
        table = asked.groupby("level", sort=False)[["test", "test_balanced"]].agg(common.mean_and_spread)
        common.print_table(f"{sources[-1].source}: {question}", table, note)

    firsts = {run["variant"]: run for run in papers if (run["data"], run["seed"]) == (sources[-1].source, 0)}
    defaults = {run["data"]: run for run in papers if (run["variant"], run["seed"]) == ("default", 0)}
    yamnet_figures.responses(FLAGS.yamnet, folder / "yamnet_responses.png", note)
    yamnet_figures.patches(sources[0].load(), folder / "yamnet_patches.png", note)
    if firsts and defaults:
        yamnet_figures.losses(firsts, folder / "yamnet_losses.png", f"{sources[-1].source}. {note}")
        shown = {f"default, {name}": run for name, run in defaults.items()}
        shown |= {f"{name}, {run['data']}": run for name, run in firsts.items() if name in list(VARIANTS)[:3]}
        yamnet_figures.confusions(shown, folder / "yamnet_confusions.png", note)
    return complete


def _scores(finished: list[dict[str, Any]]) -> pd.DataFrame:
    rows = []
    for run in finished:
        row = {name: run[name] for name in ("data", "variant", "question", "level", "seed", "precision")}
        noisy = zip(run["task"].test_snrs_db, run["noisy_test_accuracy"], strict=True)
        rows += [row | {"level": snr, "test": accuracy} for snr, accuracy in noisy] or [
            row
            | {side: run.get(side, {}).get("accuracy") for side in _SIDES}
            | {"test_balanced": run["test"]["balanced_accuracy"], "epochs": len(run["history"]["loss"])}
            | {f"{name}_s": seconds for name, seconds in run["seconds"].items()}
        ]
    return pd.DataFrame(rows).astype({"level": object})


def _clip_counts(papers: list[dict[str, Any]]) -> pd.DataFrame:
    counts: dict[str, Counter[tuple[str, str]]] = {side: Counter() for side in _SIDES}
    for source, run in {run["data"]: run for run in reversed(papers)}.items():
        for side in filter(run.__contains__, _SIDES):
            for label, row in zip(run[side]["labels"], run[side]["confusion"], strict=True):
                counts[side].update({(source, label): sum(row), (source, "~ total"): sum(row)})
    return pd.DataFrame(counts).sort_index().rename(index={"~ total": "total"})


if __name__ == "__main__":
    define_flags()
    common.start(experiment)
