"""NumPy's files. Pickles in them are never loaded."""

import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from fdkeras.recordings import limits, timing
from fdkeras.recordings.contents import Contents, OnDisk, series_of
from fdkeras.recordings.formats.variables import of_variables


def read_npy(path: Path) -> Contents:
    def columns() -> dict[str, np.ndarray]:
        array = np.lib.format.open_memmap(path, mode="r")
        if array.dtype.names:
            return {name: series_of(array[name])[0] for name in array.dtype.names if array[name].ndim == 1}
        return {str(number): series for number, series in enumerate(series_of(array))}

    def read(name: str, start: int, stop: int) -> np.ndarray:
        return np.array(columns()[name][start:stop])  # Mapped anew, so that the pages read don't stay.

    return timing.of_columns(
        {name: OnDisk(len(series), partial(read, name)) for name, series in columns().items()}
    )


def read_npz(path: Path) -> Contents:
    with zipfile.ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as arrays:
        return of_variables(dict(arrays))
