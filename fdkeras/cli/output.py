"""Standard output: results as a table, CSV or JSON. Users' text stays text in each."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from fdkeras.cli.console import printable

SIMULATED = "Simulated data: this says nothing about real machines."
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def text(cell: Any) -> Text:
        return Text(printable("" if cell is None else str(cell)))

    columns = (Column(text(name), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*map(text, row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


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


def print_scores(scores: dict[str, Any], split: dict[str, Any], *, simulated: bool) -> None:
    if simulated:
        print(SIMULATED)
    print(
        f"Accuracy {scores['accuracy']:.1%} (balanced {scores['balanced_accuracy']:.1%}) "
        f"on {scores['windows']} held-out windows; "
        f"{scores['recording_accuracy']:.1%} of their {scores['recordings']} recordings."
    )
    if split.get("folds"):
        print(
            f"These scores are those of {split['folds']} folds. The model was then refitted on all the data."
        )
    if scores["labels"] == ["anomalous", "healthy"] and not any(scores["confusion"][0]):
        print("All of these are healthy, so the score tells of false alarms only, not of faults found.")
    print(printable(f"Split: {split['name']}. {split['caveat']}\n"))
    numbers = [str(number) for number in range(1, len(scores["labels"]) + 1)]
    rows = zip(numbers, scores["labels"], scores["confusion"], strict=True)
    print_table(
        ["", "true \\ answered", *numbers], [[number, label, *counts] for number, label, counts in rows]
    )
