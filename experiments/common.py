"""The flags, the sweep and the tables that the papers' experiments share."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from absl import app, flags

from fdkeras.cli import common_flags, console, output
from fdkeras.datasets.healthy import HEALTHY_NAMES
from fdkeras.errors import FdkerasError, check_choice
from fdkeras.sweeps.data import Data
from fdkeras.sweeps.runner import Task, run_sweep

FLAGS = flags.FLAGS
SNRS_DB = (-6.0, -3.0, 0.0, 3.0, 6.0)

# The share of each class's training samples in the LiteFormer paper's groups 2 and 3, healthy first.
_IMBALANCE = {
    "VI": {
        2: [n / 500 for n in (500, 500, 300, 300, 300, 180, 180, 180, 100, 100, 100, 50, 50, 50)],
        3: [n / 500 for n in (500, 500, 250, 250, 250, 125, 125, 125, 62, 62, 62, 31, 31, 31)],
    },
    "VII": {
        2: [n / 800 for n in (800, 600, 600, 400, 400, 200, 200, 80, 80)],
        3: [n / 800 for n in (800, 500, 500, 300, 300, 120, 120, 60, 60)],
    },
}


def define_flags(default_data: str) -> None:
    common_flags.define_data(FLAGS, default=default_data)
    flags.DEFINE_float("resample_to_hz", None, "The rate to train at, in place of the lowest.")
    flags.DEFINE_string("precision", "auto", "auto, float32, mixed_bfloat16 or mixed_float16.")
    flags.DEFINE_integer("epochs", None, "Replaces every recipe's epochs, for a quick look.", lower_bound=1)
    define_sweep_flags()


def define_rig_flags() -> None:
    flags.DEFINE_string("cwru_dir", None, "The folder of CWRU's files.", required=True)
    flags.DEFINE_string("hit_dir", None, "The folder of the files of HIT-SM's self-built rig.", required=True)


def define_sweep_flags() -> None:
    flags.DEFINE_string("store", "runs/sweeps", "Keeps each finished run, so that none is made twice.")
    flags.DEFINE_string("results", "runs/results", "Gets the figures, and a CSV with a row for each run.")
    flags.DEFINE_string("scheduler", None, "The address of a Dask scheduler to run on.")
    flags.DEFINE_integer("workers", 1, "Local processes, which share the cores.", lower_bound=1)


def start(experiment: Callable[[], bool]) -> None:
    """Runs `experiment`, which returns whether all its runs finished, as a command."""

    def main(argv: list[str]) -> int:
        console.start_logging()
        console.import_tensorflow_quietly()
        try:
            return 0 if experiment() else 1
        except FdkerasError as error:
            console.complain(str(error))
            return 1

    if "--help" in sys.argv:  # Plain --help would list only the script's own flags.
        sys.argv[1:] = ["--helpfull"]
    app.run(main)


def pin(source: str) -> Data:
    reading = common_flags.given(FLAGS, "sample_rate_hz", "rpm", "channel", "resample_to_hz")
    return Data.pin(source, FLAGS.data_dir, **reading)


def plan(model: str, *, changes: Mapping[str, Any] | None = None, **settings: Any) -> dict[str, Any]:
    changes = {**(changes or {}), **common_flags.given(FLAGS, "epochs")}
    return {"model": model, "precision": FLAGS.precision, "changes": changes} | settings


def seeded(items: list[str], choices: Collection[str]) -> list[tuple[str, int]]:
    """Each name with each of its seeds, from items of the form NAME, which has `--seeds`, or NAME=N."""
    pairs = []
    for name, _, seeds in (item.partition("=") for item in items):
        check_choice("name", name, choices)
        if seeds and not seeds.isdecimal():
            raise FdkerasError(f"{name}={seeds} should end in a number of seeds.")
        pairs += [(name, seed) for seed in range(int(seeds or FLAGS.seeds))]
    return pairs


def imbalance_shares(data: Data, group: int) -> dict[str, float]:
    """Table VII's shares for nine classes, and else Table VI's, spread evenly over the classes."""
    in_order = dict.fromkeys(str(recording.label) for recording in data.load().recordings)
    labels = sorted(in_order, key=lambda label: label.casefold() not in HEALTHY_NAMES)
    shares = _IMBALANCE["VII" if len(labels) == 9 else "VI"][group]
    return {label: shares[at * len(shares) // len(labels)] for at, label in enumerate(labels)}


def sweep(runs: Sequence[tuple[dict[str, Any], Task]]) -> tuple[list[dict[str, Any]], bool]:
    """Runs each task. Returns the finished ones' descriptions, each with its result, and whether all did."""
    outcomes = run_sweep(
        [task for _, task in runs], Path(FLAGS.store), scheduler=FLAGS.scheduler, workers=FLAGS.workers
    )
    finished = [
        described | outcome.result | {"task": task, "folder": outcome.folder}
        for (described, task), outcome in zip(runs, outcomes, strict=True)
        if outcome.result is not None
    ]
    if not finished:
        raise FdkerasError("No run finished. The errors are above.")
    return finished, len(finished) == len(runs)


def results_folder() -> Path:
    folder = Path(FLAGS.results)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def mean_and_spread(shares: pd.Series) -> str:
    """In percent, with the standard deviation if there is more than one."""
    if shares.isna().all():
        return ""
    return f"{100 * shares.mean():.2f}" + (f" ± {100 * shares.std():.2f}" if len(shares) > 1 else "")


def data_note(*sources: Data) -> str:
    """The line that goes on every table and figure made from simulated data."""
    return output.SIMULATED if any(data.load().manifest.simulated for data in sources) else ""


def print_table(title: str, table: pd.DataFrame, note: str) -> None:
    if table.index.nlevels > 1:
        table = table.set_axis([": ".join(map(str, each)) for each in table.index])
    text = table.astype(object).fillna("").to_markdown(disable_numparse=True)
    print(console.printable(f"\n## {title}\n{note}\n{text}"))
