"""Standard output: results as a table, CSV or JSON. Users' text stays text in each."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from fdkeras.cli.console import printable
from fdkeras.diagnosis.wording import SIMULATED, counted, percent, span

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich.cells import cell_len

    table = [
        [printable("" if cell is None else str(cell)).replace("\n", r"\n") for cell in row]
        for row in chain([header], rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    for row in table:
        print(
            "  ".join(
                cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )


def print_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * bool(_FORMULA.match(cell) and not _NUMBER.fullmatch(cell)) + printable(cell)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=1))


def print_json_rows(rows: Iterable[Any]) -> None:
    """A JSON list, written a row at a time."""
    print("[", end="")
    for at, row in enumerate(rows):
        print("," * bool(at), "\n ", json.dumps(row), sep="", end="")
    print("\n]")


def print_split(split: dict[str, Any]) -> None:
    print(printable(f"Split: {split['name']}. {split['caveat']}\n"))


def print_scores(scores: dict[str, Any], split: dict[str, Any], *, simulated: bool) -> None:
    if simulated:
        print(SIMULATED)
    print(
        f"Accuracy {percent(scores['accuracy'])} (balanced {percent(scores['balanced_accuracy'])}) "
        f"on {scores['windows']} held-out windows; "
        f"{percent(scores['recording_accuracy'])} of their {counted(scores['recordings'], 'recording')}."
    )
    doubt = scores["accuracy_range"]
    print(f"95% range: {span(doubt)}, from {counted(doubt['trials'], doubt['trial'])}.")
    if split.get("folds"):
        print(
            f"These scores are those of {split['folds']} folds. The model was then refitted on all the data."
        )
    if scores["labels"] == ["anomalous", "healthy"] and not any(scores["confusion"][0]):
        print("All of these are healthy, so the score tells of false alarms only, not of faults found.")
    print_split(split)
    numbers = [str(number) for number in range(1, len(scores["labels"]) + 1)]
    rows = zip(numbers, scores["labels"], scores["confusion"], strict=True)
    print_table(
        ["", "true \\ answered", *numbers], [[number, label, *counts] for number, label, counts in rows]
    )
