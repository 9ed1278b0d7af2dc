"""Tables of numbers in text, read a block at a time.

pyarrow parses the cells. A few lines around anything that it refuses are first tidied one by one.
"""

import codecs
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
from pyarrow import csv

from fdkeras.errors import ContentError
from fdkeras.recordings import timing
from fdkeras.recordings.contents import Contents, Metadata, OnDisk
from fdkeras.recordings.formats import encoding_of, text_layout
from fdkeras.recordings.formats.text_layout import MIN_ROWS, Layout, kind_of
from fdkeras.recordings.metadata import search
from fdkeras.recordings.spool import Spool

HEAD_BYTES = 1 << 18
_HEAD_LINES, _MAX_LINE = 1000, 100_000
_BLOCK_BYTES, _ODD_BYTES, _TAIL_BYTES = 1 << 24, 1 << 16, 1 << 10
_GLANCE_BYTES, _GLANCE_LINES = 1 << 14, 80
_MAX_LINES_BELOW = 200


def read_text(path: Path) -> Contents:
    with path.open("rb") as file:
        encoding = encoding_of(file.read(HEAD_BYTES))
        file.seek(0)
        if not encoding.startswith(("utf_16", "utf_32")):
            return read_table(file, encoding)
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as narrow:
            shutil.copyfileobj(io.TextIOWrapper(file, encoding, "replace", newline=""), narrow)
            narrow.seek(0)
            return read_table(cast(IO[bytes], narrow.buffer), "utf_8")


def read_table(file: IO[bytes], encoding: str) -> Contents:
    """`encoding` must write ASCII as ASCII does."""
    start, longest = 3 * (file.read(3) == codecs.BOM_UTF8), None
    while (table := _next_table(file, start, encoding)) is not None:
        file.seek(table.end)
        for block, last in blocks(file):
            table.add(block, last=last)
        longest = table if longest is None or len(table) > len(longest) else longest
        if table.lines_below <= len(longest) or table.end <= start:  # Else a longer table may follow.
            break
        start = table.end
    file.seek(0)
    if longest is None and b"\0" in file.read(_TAIL_BYTES):
        raise ContentError("it is not text, or is UTF-16 without its byte-order mark. Save it as CSV UTF-8.")
    if longest is None:
        raise ContentError(
            f"there is no row of numbers in its first {_HEAD_LINES} lines. Check that it is a recording."
        )
    return longest.contents()


def _next_table(file: IO[bytes], start: int, encoding: str) -> Table | None:
    """A glance is enough where the table begins near the top."""
    for size, count in ((_GLANCE_BYTES, _GLANCE_LINES), (HEAD_BYTES, _HEAD_LINES)):
        file.seek(start)
        head = file.read(size)
        lines = head.splitlines(keepends=True)
        if any(len(line) > _MAX_LINE for line in lines[:count]):
            raise ContentError("its lines are far too long for a table. Save it with a row for each sample.")
        lines = lines[: min(count, len(lines) - (len(head) == size))]
        texts = [line.rstrip(b"\r\n").decode(encoding, "replace") for line in lines]
        with suppress(*[ContentError] * (size < HEAD_BYTES)):
            layout = text_layout.find_layout(texts)
            if layout and (size == HEAD_BYTES or _is_evident(layout, texts)):
                return Table(layout, encoding, start + sum(map(len, lines[: layout.lines_above])))
    return None


def _is_evident(layout: Layout, lines: list[str]) -> bool:
    return 2 * layout.lines_above < len(lines) == _GLANCE_LINES and layout.fits(layout.cells(lines[-1]))


def blocks(file: IO[bytes]) -> Iterator[tuple[memoryview, bool]]:
    """Whole lines, and whether they are the last. Each block takes the place of the one before."""
    start = file.tell()
    size = file.seek(0, io.SEEK_END)
    buffer = bytearray(min(_BLOCK_BYTES, size - start))
    while start < size:
        file.seek(start)
        count = file.readinto(buffer)  # type: ignore[attr-defined]
        last = start + count >= size or count < len(buffer)
        if not last and not (count := buffer.rfind(b"\n") + 1 or buffer.rfind(b"\r") + 1):
            raise ContentError("its lines are far too long for a table. Save it with a row for each sample.")
        yield memoryview(buffer)[:count], last
        start = size if last else start + count


class Table:
    """Gathers the rows of one table. `end` is the offset in the file after its last row."""

    def __init__(self, layout: Layout, encoding: str, start: int = 0) -> None:
        self.layout, self.encoding, self.end = layout, encoding, start
        self.lines_below = 0
        self._offset, self._spool, self._blank = start, Spool(len(layout.kinds)), 0
        self._breaks: dict[int, str] = {}  # What stands in the place of a row, by the number of rows above.
        self._below: list[str] = []
        self._clocks: dict[int, float] = {}  # Each one's last reading.

    def __len__(self) -> int:
        """The rows, without a few that stand apart at the end, as a summary does."""
        length = len(self._spool)
        for at, text in reversed(self._breaks.items()):
            if length - at < MIN_ROWS <= at and re.search(r"\w", text):
                length = at
        return length

    def add(self, block: memoryview, *, last: bool) -> None:
        tail = _line_start(block, len(block) - _TAIL_BYTES) if last else len(block)
        if not self._add_as_it_is(block[:tail]):
            start = 0
            while start < tail:
                part = block[start : min(tail, _line_start(block, start + _ODD_BYTES))]
                if not self._add_as_it_is(part):
                    self._add_line_by_line(bytes(part))
                start += len(part)
        self._add_line_by_line(bytes(block[tail:]))

    def contents(self, metadata: Metadata | None = None) -> Contents:
        layout, length = self.layout, len(self)
        metadata = metadata or search([*layout.beside, *self._below])
        metadata |= Metadata(start=layout.start)
        if len(layout.names) > max(length, MIN_ROWS):
            raise ContentError("it has more columns than rows. Save it with a row for each sample.")
        columns = {
            name: OnDisk(length, each.read)
            for name, each in zip(layout.names, self._spool.series(), strict=True)
        }
        kinds = zip(layout.names, layout.units, layout.kinds.values(), strict=True)
        units = {name: timing.CLOCK if kind == "clock" else unit for name, unit, kind in kinds}
        interruption = ""
        if at := next((at for at in self._breaks if 0 < at < length), None):
            what = repr(self._breaks[at][:40]) if re.search(r"\w", self._breaks[at]) else "empty rows"
            interruption = (
                f"its table is broken after sample {at - 1} by {what}, and no time column shows whether "
                "samples are missing. If none is, remove those lines."
            )
        return timing.of_columns(columns, metadata, units, interruption=interruption)

    def _add_as_it_is(self, block: memoryview) -> bool:
        layout, text = self.layout, block
        if not block:
            return True
        for pattern, replacement in layout.rewrites:
            text = memoryview(re.sub(pattern.encode(), replacement.encode(), text))
        table = _parse(text, layout)
        if table is None and layout.separator == " ":
            table = _parse(_single_spaced(text), layout)
        if table is None or any(column.null_count for column in table.columns):
            return False
        if layout.quoted and table.num_rows != sum(map(bool, bytes(text).splitlines())):
            return False  # An unclosed quote has swallowed rows.
        self._append(table)
        self._offset += len(block)
        self.end, self.lines_below, self._below, self._blank = self._offset, 0, [], 0
        return True

    def _add_line_by_line(self, block: bytes) -> None:
        layout, rows = self.layout, list[list[str]]()
        for raw in block.splitlines(keepends=True):
            self._offset += len(raw)
            line = raw.rstrip(b"\r\n").decode(self.encoding, "replace")
            self._blank = 0 if line.strip(" \0\x1a") else self._blank + 1
            # One empty line is a matter of layout. In a lone column, more of them are lost samples.
            if self._blank and (self._blank == 1 or layout.width > 1):
                continue
            cells = layout.cells(line)
            fits = layout.fits(cells)
            wider = (
                len(cells) > max(layout.width, layout.named)
                and kind_of(cells[max(layout.kinds) + 1]) == "number"
            )
            if (
                not (fits or layout.is_spoilt(cells, under_names=not rows and not len(self._spool)))
                or any(map(text_layout.SUMMARY.fullmatch, cells[: min(layout.kinds) + 1]))
                or (wider and self.lines_below)  # Another table has begun.
                or not (raw.endswith((b"\n", b"\r")) or (fits and not _is_cut(cells, rows)))
            ):
                self._breaks.setdefault(len(self._spool) + len(rows), line)
                self._below += [line] * (len(self._below) < _MAX_LINES_BELOW)
                self.lines_below += 1
                continue
            if wider:
                raise ContentError(
                    f"the row {line[:60]!r} has more numbers than those above it. If a thousands separator "
                    "or a decimal comma has split one, save the file without. Else mend or remove that row."
                )
            rows.append(cells)
            self.end, self.lines_below, self._below = self._offset, 0, []
        if not rows:
            return
        if not layout.decimal:
            self.layout = layout = text_layout.with_marks(layout, list(filter(layout.fits, rows)))
        tidy = "".join("\t".join(_tidy(layout, row, at) for at in layout.kinds) + "\t\n" for row in rows)
        plain = Layout(
            separator="\t",
            width=len(layout.kinds) + 1,
            kinds=dict(enumerate(layout.kinds.values())),
            decimal=".",
        )
        if (table := _parse(memoryview(tidy.encode()), plain)) is None:
            raise ContentError(f"a number after sample {len(self._spool)} is malformed. Mend or remove it.")
        self._append(table)

    def _append(self, table: pa.Table) -> None:
        if not table.num_rows:
            return
        columns = []
        for at, column in enumerate(table.columns):
            if column.type == pa.string():
                seconds, period = _seconds(column)
                seconds = np.unwrap(np.r_[self._clocks.get(at, seconds[0]), seconds], period=period)[1:]
                self._clocks[at] = seconds[-1]
                columns.append(seconds)
            else:
                columns.append(np.asarray(column.to_numpy(), np.float64))
        self._spool.append(columns)


def _parse(text: memoryview, layout: Layout) -> pa.Table | None:
    number = pa.float64() if layout.decimal else pa.int64()
    types = {str(at): pa.string() if kind == "clock" else number for at, kind in layout.kinds.items()}
    with suppress(pa.ArrowInvalid):
        return csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)),
            csv.ReadOptions(
                column_names=list(map(str, range(layout.width))),
                block_size=int(np.clip(len(text) // 4, 2 * _MAX_LINE, 1 << 20)),  # Work for every core.
            ),
            csv.ParseOptions(
                delimiter=layout.separator,
                quote_char=layout.quoted and '"',
                ignore_empty_lines=layout.width > 1,
            ),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                decimal_point=layout.decimal or ".",
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    return None


def _tidy(layout: Layout, row: list[str], at: int) -> str:
    if kind_of(row[at]) != layout.kinds[at]:
        return ""
    return layout.plain(row[at]) if layout.kinds[at] == "number" else row[at].replace("\t", " ")


def _is_cut(cells: list[str], above: list[list[str]]) -> bool:
    """Whether a last line that has no line end stops short of the digits that the rows above it have."""

    def digits(cell: str) -> tuple[int, int]:
        number, _, exponent = cell.lower().partition("e")
        return len(exponent), len(re.split("[.,]", number)[-1].lstrip("+-")) * (
            whole or bool(re.search("[.,]", number))
        )

    last = [row[-1] for row in above if len(row) == len(cells) and kind_of(row[-1]) == "number"]
    if not last or kind_of(cells[-1]) != "number":
        return False
    whole = not any(re.search("[.,]", cell) for cell in last)
    (exponents, decimals), (exponent, decimal) = zip(*map(digits, last), strict=True), digits(cells[-1])
    if whole and min(decimals) < max(decimals):
        return False
    return exponent < min(exponents) or decimal < min(decimals) - 2 * (min(decimals) < max(decimals))


def _seconds(stamps: pa.ChunkedArray) -> tuple[np.ndarray, int]:
    """The time of day, and when it starts again. Dates are left out, as day and month could be swapped."""
    import pyarrow.compute as pc

    parts = pc.extract_regex(stamps, text_layout.CLOCK)

    def number(name: str, prefix: str = "0") -> np.ndarray:
        digits = pc.binary_join_element_wise(prefix, pc.struct_field(parts, name), "")
        return pc.cast(digits, pa.float64()).to_numpy()

    first, second, fraction = number("a"), number("b"), number("fraction", "0.")
    if not pc.any(pc.not_equal(pc.struct_field(parts, "c"), "")).as_py():
        # Minutes and seconds, as spreadsheets show them, or else hours and minutes.
        return (
            (first * 60 + second + fraction, 3600)
            if np.any(fraction)
            else (first * 3600 + second * 60, 86_400)
        )
    half = pc.utf8_lower(pc.struct_field(parts, "half")).to_numpy()
    first = np.where(half == "", first, first % 12 + 12 * (half == "pm"))
    return first * 3600 + second * 60 + number("c") + fraction, 86_400


def _single_spaced(text: memoryview) -> memoryview:
    codes = np.frombuffer(text, np.uint8)
    codes = codes[(codes != 32) | np.r_[False, codes[:-1] > 32]]
    return codes[(codes != 32) | np.r_[codes[1:] > 32, False]].data


def _line_start(block: memoryview, at: int) -> int:
    """That of the first line from there on."""
    found = re.compile(rb"\r\n?|\n").search(block, max(at, 0))
    return 0 if at <= 0 else found.end() if found and found.end() < len(block) else len(block)
