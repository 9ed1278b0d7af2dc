"""Tables of numbers in text files, with whatever a logger or a spreadsheet wrote above them."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from fdkeras.recordings.contents import Contents

_HEAD_LINES = 1000
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_CLOCK = re.compile(r"\d+[-/:]\d+[-/:.]\d.*|\d+\.\d+\.\d.*")
_COMMA_NUMBER = r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?"


def read_text(path: Path) -> Contents:
    # Only names can hold bytes beyond ASCII, so a wrong encoding can't change a sample.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = [line.rstrip("\n") for line in islice(file, _HEAD_LINES)]
        if any("\0" in line for line in head):
            raise ValueError("it is not UTF-8 text")
        separator = _separator(head)
        rows = [_cells(line, separator) for line in head]
        kinds = _column_kinds(rows)
        first = next(at for at, row in enumerate(rows) if _is_data(row, kinds))
        numeric = [at for at, kind in enumerate(kinds) if kind == "number"]
        commas = any("," in cell and _NUMBER.fullmatch(cell) for row in rows[first:] for cell in row)
        file.seek(0)
        for _ in range(first):
            file.readline()
        table = pd.read_csv(
            file,
            sep=separator or r"\s+",
            decimal="," if commas else ".",
            names=range(max(map(len, rows[first:]))),
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    # A lone column's empty cell is a lost sample, unless nothing follows it.
    table = table.dropna(how="all") if table.shape[1] > 1 else table.loc[: table.last_valid_index()]
    names = _names(rows[:first], numeric)
    return Contents({name: _numbers(table[at]) for name, at in zip(names, numeric, strict=True)})


def _separator(head: list[str]) -> str | None:
    """The separator of the data rows, which are taken to be the majority. None means spaces."""
    lines = [line.strip(" ") for line in head if re.search(r"\d", line)]
    body = lines[len(lines) // 2 :]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in body) > len(body)

    for separator in ";\t":
        if mostly(separator):
            return separator
    if not mostly(",") or mostly(rf"^{_COMMA_NUMBER}( +{_COMMA_NUMBER})+$"):
        return None if mostly(" ") else ","
    if not mostly(f"^{_COMMA_NUMBER}$"):
        return ","
    # "1,25" is one number or two whole ones. A header settles it, and so does a leading zero.
    titles = [line for line in head if re.search(r"[^\d\s,eE+-]", line) and not line.startswith("#")]
    if titles:
        return "," if "," in titles[-1] else ";"
    if any(re.search(r"^-0,|,0\d", line) for line in body):
        return ";"
    raise ValueError(f"{body[0]!r} could be one number or two; add a header row that names the columns")


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _kind(cell: str) -> str:
    if _NUMBER.fullmatch(cell):
        return "number"
    return "clock" if _CLOCK.fullmatch(cell) else "text" if cell else "empty"


def _column_kinds(rows: list[list[str]]) -> tuple[str, ...]:
    patterns = Counter(kinds for row in rows if "number" in (kinds := tuple(map(_kind, row))))
    if not patterns:
        raise ValueError(f"there is no row of numbers in its first {_HEAD_LINES} lines")
    return patterns.most_common(1)[0][0]


def _is_data(row: list[str], kinds: tuple[str, ...]) -> bool:
    found = list(map(_kind, row))
    fits = all(kind in (usual, "empty") for kind, usual in zip(found, kinds, strict=False))
    return fits and "number" in found


def _names(above: list[list[str]], columns: list[int]) -> list[str]:
    """The names in the header: the last row that names every column, or the one before if it has units."""
    full = [
        [row[at].lstrip("# ") for at in columns]
        for row in [row for row in above if any(row)][-2:]
        if len(row) > columns[-1] and all(row[at] for at in columns[1:])
    ]
    distinct = [names for names in full if len(set(names)) == len(names)]
    if not distinct:
        return [str(number) for number in range(len(columns))]
    return [name or "index" for name in distinct[-1 if len(columns) == 1 else 0]]


def _numbers(column: pd.Series) -> np.ndarray:
    """A cell that isn't a number becomes NaN, which is refused if this column is the one chosen."""
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    return column.to_numpy(dtype=np.float64)
