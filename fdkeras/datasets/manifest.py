"""A list of recordings, from a CSV file or from a folder with one subfolder for each label."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from fdkeras.errors import FdkerasError, check_positive, some_of
from fdkeras.recordings.reading import READERS, Entry
from fdkeras.recordings.text_layout import is_prose_or_list

_log = logging.getLogger(__name__)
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
    try:
        lines = list(io.StringIO(path.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeDecodeError) as error:
        raise FdkerasError(f"{path} can't be read as a manifest ({error}). Save it as CSV UTF-8.") from error
    for above, line in enumerate(lines):
        if heading := _PATH_HEADING.search(line.rstrip("\n")):
            rows = csv.reader(lines[above:], delimiter=heading[1] or heading[2] or ",", skipinitialspace=True)
            break
    else:
        raise FdkerasError(f"{path} is not a manifest: it has no `path` column. Add a header: path,label")
    columns = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in next(rows)]
    if twice := [name for name in _COLUMNS if columns.count(name) > 1]:
        raise FdkerasError(f"{path} has two columns named {twice[0]}. Remove one.")
    entries = []
    for row in rows:
        where = f"{path}, line {above + rows.line_num}"
        if any(cell.strip() for cell in row[len(columns) :]):
            raise FdkerasError(
                f"{where} has more cells than the header. Put quotes around a cell with commas."
            )
        if cells := {name: cell.strip() for name, cell in zip(columns, row, strict=False) if cell.strip()}:
            entries.append(_entry(cells, path.parent, where))
    if not entries:
        raise FdkerasError(f"{path} lists no recordings. Add a row for each.")
    return Manifest(name=str(path), entries=entries)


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
    text = re.sub(r"(?i)\s*(hz|rpm)$|(?<=\d)[\s'](?=\d{3}\b)", "", cells[column])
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
            reader = READERS.get(path.suffix.lower())
            if reader is None or (reader.startswith("text") and is_prose_or_list(path)):
                passed_over.append("/".join(parts))
            else:
                entries.append(Entry(path=str(path), label=None if path == top else _label(top.name)))
    if passed_over:
        _log.warning("Passed over what isn't a recording: %s", some_of(passed_over))
    if not entries:
        raise FdkerasError(f"{folder} holds no recordings ({', '.join(READERS)}). Check the path.")
    return Manifest(name=str(folder), entries=entries)
