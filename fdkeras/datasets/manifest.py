"""A list of recordings, from a CSV file or from a folder with one subfolder for each label."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from fdkeras.errors import FdkerasError, check_positive, some_of
from fdkeras.recordings import formats
from fdkeras.recordings.formats.text_layout import MIN_ROWS, kind_of
from fdkeras.recordings.reading import Entry
from fdkeras.recordings.stream import reading_errors

_log = logging.getLogger(__name__)
_HEAD_LINES, _HEAD_BYTES = 1000, 1 << 16
_FOOTER = re.compile(r"(grand )?totals?:?|sum|```", re.IGNORECASE)
_TABLES = ("text", "workbook")
_COLUMNS = ("path", "label", "sample_rate_hz", "rpm", "channel", "group", "condition")
_PATH_HEADING = re.compile(r'(?:^|([,;\t]))[" ]*path[" ]*(?:([,;\t])|$)', re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What every source is turned into. A public set states its own rate, and how a copy differs."""

    name: str
    entries: list[Entry]
    simulated: bool = False
    resample_to_hz: float | None = None
    missing_files: tuple[str, ...] = ()
    differing_files: tuple[str, ...] = ()
    healthy_labels: tuple[str, ...] = ()  # What the recordings were called before `only_healthy`.


def read_manifest(path: Path) -> Manifest:
    """A recording in the place of a manifest stands for itself."""
    if path.stat().st_size and _is_recording(path):
        return Manifest(name=str(path), entries=[Entry(path=str(path))])
    with reading_errors(str(path)):
        found = next(filter(None, map(_from_heading, _texts(path, formats.format_of(path)))), None)
    if not found:
        raise FdkerasError(f"{path} is not a manifest: it has no `path` column. Add a header: path,label")
    above, lines, separator = found
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    columns = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in next(rows)]
    if twice := [name for name in _COLUMNS if columns.count(name) > 1]:
        raise FdkerasError(f"{path} has two columns named {twice[0]}. Remove one.")
    entries, done = [], rows.line_num
    for row in rows:
        where, spanned, done = f"{path}, line {above + done + 1}", lines[done : rows.line_num], rows.line_num
        # A cell may run over several lines, but one that holds a row's worth of separators has swallowed it.
        swallows = any("\n" in cell and cell.count(separator) >= len(columns) - 1 for cell in row)
        if swallows or (spanned[1:] and "".join(spanned).count('"') % 2):
            raise FdkerasError(f"{where} has a quote that is not closed. Close it, or remove it.")
        if any(cell.strip() for cell in row[len(columns) :]):
            raise FdkerasError(
                f"{where} has more cells than the header. Put quotes around a cell with commas."
            )
        cells = {name: cell.strip() for name, cell in zip(columns, row, strict=False) if cell.strip()}
        if cells and not (_FOOTER.fullmatch(cells.get("path", "")) and "label" not in cells):
            entries.append(_entry(cells, path.parent, where))
    if not entries:
        raise FdkerasError(f"{path} lists no recordings. Add a row for each.")
    return Manifest(name=str(path), entries=entries)


def _texts(path: Path, kind: str | None, size: int = -1) -> list[str]:
    """The file's text, or that of each of its sheets."""
    if kind == "workbook":
        from fdkeras.recordings.formats.workbook import sheets

        return list(sheets(path).values())
    if kind != "text":
        return []
    with path.open("rb") as file:
        content = file.read(size)
    return [content.decode(formats.encoding_of(content, strict=size < 0), "replace").removeprefix("\ufeff")]


def _from_heading(text: str) -> tuple[int, list[str], str] | None:
    """The number of lines above the header, the lines from there on, and their separator."""
    lines = list(io.StringIO(text, newline=None))
    for above, line in enumerate(lines[:_HEAD_LINES]):
        if heading := _PATH_HEADING.search(line.rstrip("\n")):
            return above, lines[above:], heading[1] or heading[2] or ","
    return None


def _is_recording(path: Path) -> bool:
    """Notes and manifests are none. A damaged recording is still one, so that it is not passed over."""
    usual = formats.SUFFIXES.get(path.suffix.lower())
    try:
        if (kind := formats.format_of(path)) not in _TABLES or usual not in (None, *_TABLES):
            return kind is not None
        texts = _texts(path, kind, _HEAD_BYTES)
    except Exception:  # Reading it will tell why.
        return usual is not None
    if any(map(_from_heading, texts)) or any(text.lstrip().startswith(("{", "<")) for text in texts):
        return False
    lines = [line for text in texts for line in text.splitlines()[:_HEAD_LINES] if line.strip()]
    rows = (re.split(r"[\s,;|:=]+", line.strip().replace('"', "")) for line in lines)
    numeric = (row for row in rows if 2 * sum(kind_of(cell) == "text" for cell in row) <= len(row))
    count = len(list(islice(numeric, MIN_ROWS)))
    return count >= (min(MIN_ROWS, len(lines) / 2) if usual else MIN_ROWS)


def _entry(cells: dict[str, str], folder: Path, where: str) -> Entry:
    if "path" not in cells:
        raise FdkerasError(f"{where} has no path. Fill it in, or remove the row.")
    return Entry(
        path=str(folder / cells["path"].replace("\\", "/")),
        label=_label(cells["label"]) if "label" in cells else None,
        sample_rate_hz=_number(cells, "sample_rate_hz", where),
        rpm=_number(cells, "rpm", where),
        channel=cells.get("channel"),
        group=cells.get("group"),
        condition=cells.get("condition"),
    )


def _label(text: str) -> str:
    """macOS spells an accented letter as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", text.strip().rstrip("\0"))


def _number(cells: dict[str, str], column: str, where: str) -> float | None:
    if column not in cells:
        return None
    text = re.sub(
        r"(?i)\s*(hz|rpm)$|(?<=\d)[\s'](?=\d{3}\b)", "", unicodedata.normalize("NFKC", cells[column])
    )
    remedy = "Write a plain number above zero, such as 12000."
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise FdkerasError(f"{where}: {column} {text} could hold a thousands or a decimal mark. {remedy}")
    try:
        value = float(text.replace(",", "."))
        check_positive(value=value)
    except ValueError as error:
        raise FdkerasError(f"{where}: {column} is {text!r}. {remedy}") from error
    return value


def of_recordings(data: Any) -> Manifest:
    """`data` is an array, a Series or a DataFrame of samples, or any number of those and of paths."""
    if hasattr(data, "columns") or (hasattr(data, "dtype") and data.dtype.kind in "iufc"):
        return Manifest(name="array", entries=[Entry.of(data)])
    if not isinstance(data, Iterable):
        raise FdkerasError(f"{data!r} is no recording. Pass paths, arrays or DataFrames.")
    items = list(data)
    if items and isinstance(items[0], Number):
        return of_recordings(np.asarray(items))
    return Manifest(name="files", entries=[Entry.of(each, f"array {at}") for at, each in enumerate(items)])


def scan_folder(folder: Path) -> Manifest:
    """Lists the recordings below `folder`. Each takes the name of its top subfolder as its label."""
    entries, passed_over = [], []
    try:
        tops = sorted(folder.iterdir())
    except OSError as error:
        raise FdkerasError(f"{folder} can't be read ({error.strerror}). Check its permissions.") from error
    for top in tops:
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            parts = path.relative_to(folder).parts
            if path.is_dir() or any(part.startswith((".", "~$", "__MACOSX")) for part in parts):
                continue
            if not _is_recording(path):
                passed_over.append("/".join(parts))
            else:
                entries.append(Entry(path=str(path), label=None if path == top else _label(top.name)))
    if passed_over:
        _log.warning("Passed over what isn't a recording: %s", some_of(passed_over))
    if not entries:
        raise FdkerasError(f"{folder} holds no recordings ({', '.join(formats.SUFFIXES)}). Check the path.")
    return Manifest(name=str(folder), entries=entries)
