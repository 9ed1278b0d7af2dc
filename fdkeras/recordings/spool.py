"""Holds what a reader has parsed, so that a file is parsed once however often its samples are read."""

import tempfile
from collections.abc import Sequence
from functools import partial
from typing import IO

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings.contents import OnDisk, Series

_MAX_BYTES_IN_MEMORY = 1 << 27


class Spool:
    """Gathers columns a block of rows at a time. Past 128 MB they all go to a temporary file."""

    def __init__(self, columns: int) -> None:
        self._blocks: list[Sequence[Series]] = []
        self._ends, self._columns, self._bytes = [0], columns, 0
        self._file: IO[bytes] | None = None

    def __len__(self) -> int:
        return self._ends[-1]

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def append(self, block: Sequence[np.ndarray]) -> None:
        self._bytes += sum(column.nbytes for column in block)
        self._blocks.append(block)
        if self._bytes > _MAX_BYTES_IN_MEMORY:
            first = -1 if self._file else 0
            self._blocks[first:] = [[self._write(each[:]) for each in kept] for kept in self._blocks[first:]]
        self._ends.append(len(self) + len(block[0]))

    def series(self) -> list[OnDisk]:
        return [OnDisk(len(self), partial(self._read, column)) for column in range(self._columns)]

    def _read(self, column: int, start: int, stop: int) -> np.ndarray:
        first, last = np.searchsorted(self._ends, [start, stop - 1], "right") - 1
        parts = [
            self._blocks[at][column][max(0, start - self._ends[at]) : stop - self._ends[at]]
            for at in range(first, last + 1)
            if start < stop
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty(0)])

    def _write(self, values: np.ndarray) -> OnDisk:
        file = self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (It lives as long as we do.)
        offset, dtype = file.seek(0, 2), values.dtype
        try:
            file.write(np.ascontiguousarray(values).data)
        except OSError as error:
            raise ContentError(
                f"it doesn't fit in the temporary folder ({error.strerror}). Set TMPDIR to a larger one."
            ) from error

        def read(start: int, stop: int) -> np.ndarray:
            file.seek(offset + start * dtype.itemsize)
            return np.frombuffer(file.read((stop - start) * dtype.itemsize), dtype)

        return OnDisk(len(values), read)
