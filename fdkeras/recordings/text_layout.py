"""Works out from a text file's first lines where its table starts and how it is written."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from fdkeras.errors import ContentError
from fdkeras.recordings import limits, timing
from fdkeras.recordings.contents import distinct

_HEAD_LINES, _LONGEST_LINE = 1000, 100_000
_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+−]?\d+)?|nan|inf)", re.IGNORECASE)  # noqa: RUF001
_CLOCK = re.compile(r"\d+[-/:]\d+[-/:.]\d.*|\d+\.\d+\.\d.*")
_COMMA_NUMBER = r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?"
_UNIT = re.compile(
    r"|-|[\[(].*[\])]|[mµμun]?s|secs?|k?hz|m?[gv]|[mµμu]?m(/s.*)?|in/s|pa|rpm|n|counts?", re.IGNORECASE
)
_SPOILT = re.compile(r"n/?a|null|none|#\S+|.*\d[.,\uff0e]\d+\W?", re.IGNORECASE)
_STATED_RATE = re.compile(
    rf"\b{timing.RATE_NAME}\s*(?P<before>[\[(]k?hz[\])])?[\s:=,;\"]+(?P<number>\d[\d.,]*\d|\d)[\s,;\"]*(?P<after>k?hz|k?s/s|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """`names` and `kinds` ("number" or "clock") go by column position. No `separator` means spaces."""

    lines_above: int
    separator: str | None
    decimal: str
    width: int
    names: dict[int, str]
    kinds: tuple[str, ...]
    units: dict[str, str]
    stated_hz: float | None


def open_text(path: Path) -> TextIO:
    # Only names can hold bytes beyond ASCII, so a wrong encoding can't change a sample.
    return path.open(encoding="utf-8-sig", errors="replace")


def find_layout(path: Path) -> Layout:
    head = _head(path)
    if any("\0" in line for line in head):
        raise ContentError("it is not UTF-8 text. Save it as CSV UTF-8.")
    separator = _separator(head)
    rows = [_cells(line, separator) for line in head]
    limits.check_channels(max(map(len, rows), default=0))
    kinds = _column_kinds(rows)
    first = _first_data_row(rows, kinds)
    columns = [at for at, kind in enumerate(kinds) if kind in ("number", "clock")]
    names, units = _header(rows[:first], columns, len(kinds))
    commas = any("," in cell and _NUMBER.fullmatch(cell) for row in rows[first:] for cell in row)
    return Layout(
        lines_above=first,
        separator=separator,
        decimal="," if commas else ".",
        width=max(map(len, rows[first:])),
        names=dict(zip(columns, names, strict=True)),
        kinds=kinds,
        units=dict(zip(names, units, strict=False)),
        stated_hz=_stated_rate(head[:first]),
    )


def is_prose_or_list(path: Path) -> bool:
    """Whether this is plainly no recording, as notes and manifests are. A damaged recording is still one."""
    try:
        lines = [re.split(r"[\s,;]+", line.strip().replace('"', "")) for line in _head(path) if line.strip()]
    except OSError, ContentError:
        return False
    if any("\0" in cell for line in lines for cell in line) or len(lines) < 1:
        return False
    numeric = sum(2 * sum(_kind(cell) == "text" for cell in line) <= len(line) for line in lines)
    return "path" in map(str.lower, lines[0]) or numeric < min(16, len(lines) / 2)


def _head(path: Path) -> list[str]:
    with open_text(path) as file:
        head = [
            line.rstrip("\n") for line in islice(iter(lambda: file.readline(_LONGEST_LINE), ""), _HEAD_LINES)
        ]
    if any(len(line) == _LONGEST_LINE for line in head):
        raise ContentError("its lines are far too long for a table. Save it with a row for each sample.")
    return head


def _separator(head: list[str]) -> str | None:
    """The separator of the data rows, which are taken to be the majority."""
    lines = [line.strip(" ") for line in head if re.search(r"\d", line)]
    body = lines[len(lines) // 2 :]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in body) > len(body)

    for separator in ";\t|":
        if mostly(re.escape(separator)):
            return separator
    if not mostly(",") or mostly(rf"^{_COMMA_NUMBER}( +{_COMMA_NUMBER})+$"):
        return None if mostly(" ") else ","
    if not mostly(f"^{_COMMA_NUMBER}$"):
        return ","
    # "1,25" is one number or two whole ones. A leading zero settles it, and so does a header.
    if any(re.search(r"^-0,|,0\d", line) for line in body):
        return ";"
    if titles := [line for line in head if re.search(r"[^\d\s,eE+-]", line) and not line.startswith("#")]:
        return "," if "," in titles[-1] else ";"
    raise ContentError(f"{body[0]!r} could be one number or two. Add a header row that names the columns.")


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:  # "time (s)" is one name.
        return (
            re.findall(r'"[^"]*"|\S+(?: [\[(]\S*[\])])?', line)
            if not line.lstrip().startswith(("[", "("))
            else line.split()
        )
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _kind(cell: str) -> str:
    if _NUMBER.fullmatch(cell):
        return "number"
    return "clock" if _CLOCK.fullmatch(cell) else "text" if cell else "empty"


def _column_kinds(rows: list[list[str]]) -> tuple[str, ...]:
    patterns = Counter(kinds for row in rows if "number" in (kinds := tuple(map(_kind, row))))
    if not patterns:
        raise ContentError(
            f"there is no row of numbers in its first {_HEAD_LINES} lines. Check that it is a recording."
        )
    return patterns.most_common(1)[0][0]


def _first_data_row(rows: list[list[str]], kinds: tuple[str, ...]) -> int:
    def fits(row: list[str]) -> bool:
        found = list(map(_kind, row))
        return "number" in found and all(
            kind in (usual, "empty") for kind, usual in zip(found, kinds, strict=False)
        )

    first = next(at for at, row in enumerate(rows) if fits(row))
    # A first sample that is spoilt must not pass for the header, which is the row of words above it.
    if first >= 2 and set(map(_kind, rows[first - 2][1:] or rows[first - 2])) - {"empty"} == {"text"}:
        suspect = rows[first - 1]
        if len(suspect) == len(rows[first - 2]) == len(kinds) and any(map(_SPOILT.fullmatch, suspect)):
            return first - 1
    # pandas names unnamed columns 0, 1, 2. That is a header, unless whole numbers follow too.
    counted = [cell for cell in rows[first] if cell]
    whole_below = all(re.fullmatch(r"-?\d*", cell) for row in rows[first + 1 :] for cell in row)
    return first + (
        counted == list(map(str, range(len(counted))))
        and not whole_below
        and (len(counted) > 1 or not rows[first][0])
    )


def _header(above: list[list[str]], columns: list[int], width: int) -> tuple[list[str], list[str]]:
    """The names in the last row that names every column, and the units if a row of those follows."""
    rows = [row[1:] if row[0] == "#" and len(row) > width else row for row in above if any(row)][-2:]
    cells = [[row[at].lstrip("# ").strip('"') for at in columns] for row in rows if len(row) > columns[-1]]
    has_units = len(cells) == 2 and all(cells[0][1:]) and _are_units(cells[1])
    units = cells.pop() if has_units else []
    if not cells or not all(cells[-1][1:]) or (len(columns) > 1 and len(set(cells[-1])) == 1):
        return [str(number) for number in range(len(columns))], units
    return distinct([name or "index" for name in cells[-1]]), units


def _are_units(cells: list[str]) -> bool:
    """Names are distinct. Units repeat, or are well known."""
    filled = [cell for cell in cells if cell]
    return bool(filled) and (all(map(_UNIT.fullmatch, filled)) or len(set(filled)) < len(filled))


def _stated_rate(above: list[str]) -> float | None:
    """A rate above the table, as in "Sample rate: 25.6 kHz". One like 12,000 could be either, and is left."""
    for found in filter(None, map(_STATED_RATE.search, above)):
        kilo = "k" in f"{found['before']}{found['after']}".lower()
        if re.fullmatch(r"\d+([.,]\d+)?", found["number"]) and (
            kilo or not re.fullmatch(r"\d{1,3}[.,]\d{3}", found["number"])
        ):
            return timing.tidy_rate(float(found["number"].replace(",", ".")) * (1000 if kilo else 1)) or None
    return None
