"""`fdkeras predict`."""

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from absl import flags

import fdkeras
from fdkeras.cli import common_flags, console, output

if TYPE_CHECKING:
    from fdkeras.diagnosis.verdict import Prediction

_log = logging.getLogger(__name__)
_TABLE_FORMATS = {"start_s": ".2f", "confidence": ".1%", "anomaly_score": ".2f", "level_db": "+.1f"}


def define(values: flags.FlagValues) -> None:
    common_flags.define_run(values)
    common_flags.define_data(values, required=False)
    common_flags.define_format(values, "csv", "json")
    flags.DEFINE_bool("per_window", False, "Write a row for each window, not for each recording.", values)


def run(values: flags.FlagValues, files: list[str]) -> int:
    if bool(files) == (values.data is not None):
        raise flags.Error("Name the recordings either with --data=SOURCE or as files, and not both ways")
    console.import_tensorflow_quietly()
    reading = common_flags.given(values, *common_flags.READING)
    diagnoser = fdkeras.load(values.run)
    predictions = diagnoser.predict_all(files or values.data, **reading)
    refused: list[str] = []
    rows = _rows(predictions, values.per_window, refused)
    columns = [
        "path",
        *["start_s"] * values.per_window,
        "label",
        "confidence",
        "status",
        "level_db",
        "reason",
    ]
    if diagnoser.run.model == "detector":
        columns.insert(-2, "anomaly_score")
    if values.format == "json":
        output.print_json(list(rows))
    elif values.format == "csv":
        columns.append("simulated")
        output.print_csv(columns, ([row.get(name) for name in columns] for row in rows))
    else:
        _print_table(columns, list(rows))
    return 1 if refused else 0


def _rows(
    predictions: Iterable["Prediction"], per_window: bool, refused: list[str]
) -> Iterator[dict[str, Any]]:
    """Also tells of each `bad_signal` recording, and adds its path to `refused`."""
    for prediction in predictions:
        if prediction.status == "bad_signal":
            refused.append(prediction.path)
            _log.error("%s: %s", prediction.path, prediction.reason)
        whole, windows = prediction.as_dict(), prediction.windows if per_window else []
        yield from [whole | vars(window) for window in windows] or [whole]


def _print_table(columns: list[str], rows: list[dict[str, Any]]) -> None:
    def cell(row: dict[str, Any], name: str) -> str:
        return "" if row.get(name) is None else format(row[name], _TABLE_FORMATS.get(name, ""))

    if any(row["simulated"] for row in rows):
        print(output.SIMULATED)
    output.print_table(columns, [[cell(row, name) for name in columns] for row in rows])
