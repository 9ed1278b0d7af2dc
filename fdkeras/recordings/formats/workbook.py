"""Spreadsheets. Each sheet is read by the same rules as a text file."""

import csv
import io
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from fdkeras.errors import ContentError
from fdkeras.recordings import limits
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.formats.text import read_table
from fdkeras.recordings.formats.text_layout import MIN_ROWS


def sheets(path: Path) -> dict[str, str]:
    """Each sheet's cells, as text with tabs between them."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    found = {}
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        for name in book.sheet_names:
            rows, text = book.get_sheet_by_name(name).to_python(), io.StringIO()
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_text, row) for row in rows)
            found[name] = text.getvalue()
    return found


def read_workbook(path: Path) -> Contents:
    """Where several sheets hold a table, each one's name goes before those of its columns."""
    texts = {name: text for name, text in sheets(path).items() if text.count("\n") > MIN_ROWS}
    tables = {}
    for name, text in texts.items():
        with suppress(*[ContentError] * (len(texts) > 1)):
            table = read_table(io.BytesIO(text.encode()), "utf_8")
            if max(map(len, table.channels.values())) >= MIN_ROWS:
                tables[name] = table
    if not tables:
        raise ContentError("none of its sheets has a table of numbers. Check that it is a recording.")
    contents = Contents()
    for name, table in tables.items():
        contents.add(table, f"{name}." * (len(tables) > 1))
    return contents


def _text(cell: Any) -> str:
    """A cell's 1.234 gets a fourth decimal, so that it can't pass for a thousands separator."""
    if not isinstance(cell, float):
        return " ".join(str(cell).split())
    text = repr(cell).removesuffix(".0")
    return text + "0" * (text[-4:-3] == "." and "e" not in text)
