"""`fdkeras compare`."""

import logging
from typing import Any

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output
from fdkeras.diagnosis.wording import SIMULATED, counted, percent, span

_log = logging.getLogger(__name__)
_NUMBERS = ("accuracy", "balanced_accuracy", "parameters", "size_mb", "latency_ms", "training_s")


def define(values: flags.FlagValues) -> None:
    common_flags.define_data(values)
    flags.DEFINE_list("models", None, "Names from `fdkeras models`, with commas.", values, required=True)
    flags.DEFINE_string(
        "out", None, "Keeps the runs, so that a second call goes on. The default is runs/comparisons.", values
    )
    flags.DEFINE_integer(
        "workers", None, "How many models train at once. The default is 1.", flag_values=values
    )
    common_flags.define_training(values)
    common_flags.define_format(values, "csv", "json")


def run(values: flags.FlagValues, files: list[str]) -> int:
    console.import_tensorflow_quietly()
    found = fdkeras.compare(**common_flags.given(values, *set(values) - {"format"}))
    if values.format == "json":
        output.print_json(found)
    elif values.format == "csv":
        _print_csv(found)
    else:
        _print_table(found)
    return 1 if any(row["error"] for row in found["models"]) else 0


def _print_csv(found: dict[str, Any]) -> None:
    _log.info("Split: %s. %s %s", found["split"]["name"], found["split"]["caveat"], found["caveat"])
    columns = ["model", *_NUMBERS, "low", "high", "split", "simulated", "run", "error"]
    shared = {"split": found["split"]["name"], "simulated": found["simulated"]}
    rows = (row | row.get("accuracy_range", {}) | shared for row in found["models"])
    output.print_csv(columns, ([row.get(name) for name in columns] for row in rows))


def _print_table(found: dict[str, Any]) -> None:
    if found["simulated"]:
        print(SIMULATED)
    print(
        f"Each model labelled the same {counted(found['clips'], 'held-out clip')} of {found['clip_s']:.3g} s."
    )
    output.print_split(found["split"])
    output.print_table(
        ["model", "accuracy", "95% range", "balanced", "parameters", "size MB", "ms a clip", "training s"],
        map(_cells, found["models"]),
    )
    print(f"\n{found['caveat']}")


def _cells(row: dict[str, Any]) -> list[str]:
    if row["error"]:
        return [row["model"], "failed", *[""] * 6]
    scores = percent(row["accuracy"]), span(row["accuracy_range"]), percent(row["balanced_accuracy"])
    costs = (
        f"{row['parameters']:,}",
        f"{row['size_mb']:.2f}",
        f"{row['latency_ms']:.1f}",
        f"{row['training_s']:.0f}",
    )
    return [row["model"], *scores, *costs]
