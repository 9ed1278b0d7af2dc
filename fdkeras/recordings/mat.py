"""MATLAB files, versions 5 to 7.3."""

import warnings
from math import prod
from pathlib import Path

import h5py
import pymatreader
from scipy import io

from fdkeras.recordings import limits
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.variables import of_variables


def read_mat(path: Path) -> Contents:
    limits.check_values(_declared_values(path))
    with warnings.catch_warnings(action="ignore"):  # Of objects that it can't read, which are no signals.
        variables = pymatreader.read_mat(path)
    # Version 7.3's variables come in an order that changes from one call to the next.
    own = {name: value for name, value in variables.items() if name[0] not in "_#"}
    return of_variables(own, by_name=h5py.is_hdf5(path))


def _declared_values(path: Path) -> int:
    """Compression can hide a huge array in a small file."""
    if not h5py.is_hdf5(path):
        with path.open("rb") as file:
            return sum(prod(shape) for _, shape, _ in io.whosmat(file))
    sizes: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "size", None) or 0))
    return sum(sizes)
