"""MATLAB files, versions 5 to 7.3, and other HDF5 files."""

import warnings
from math import prod
from pathlib import Path
from typing import Any

import h5py
import pymatreader
from scipy import io

from fdkeras.recordings import limits
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.formats.variables import of_variables


def read_mat(path: Path) -> Contents:
    limits.check_values(_declared_values(path))
    with warnings.catch_warnings(action="ignore"):  # Of objects that it can't read, which are no signals.
        variables = pymatreader.read_mat(path)
    # Version 7.3's variables come in an order that changes from one call to the next.
    own = {name: value for name, value in variables.items() if name[0] not in "_#"}
    return of_variables(own, by_name=h5py.is_hdf5(path))


def read_hdf5(path: Path) -> Contents:
    limits.check_values(_declared_values(path))
    variables: dict[str, Any] = {}

    def add(name: str, item: h5py.Group | h5py.Dataset) -> None:
        """A data set's attributes become variables whose names begin with its own."""
        *groups, own = name.split("/")
        struct = variables
        for group in groups:
            struct = struct.setdefault(group, {})
        if isinstance(item, h5py.Group):
            struct[own] = dict(item.attrs)
        elif not (item.external or item.is_virtual):  # Those would read other files.
            fields = item.dtype.names
            struct[own] = {field: item[field] for field in fields} if fields else item[()]
            struct |= {f"{own}_{key}": value for key, value in item.attrs.items()}

    with h5py.File(path) as file:
        variables |= file.attrs
        file.visititems(add)
    return of_variables(variables)


def _declared_values(path: Path) -> int:
    """Compression can hide a huge array in a small file."""
    if not h5py.is_hdf5(path):
        with path.open("rb") as file:
            return sum(prod(shape) for _, shape, _ in io.whosmat(file))
    sizes: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "size", None) or 0))
    return sum(sizes)
