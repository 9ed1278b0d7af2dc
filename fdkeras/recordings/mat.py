"""MATLAB files, versions 5 to 7.3."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pymatreader

from fdkeras.recordings.contents import Contents, series_of

_FEWEST_SAMPLES = 16  # Shorter arrays are settings, such as a speed or a date.


def read_mat(path: Path) -> Contents:
    variables = {name: value for name, value in pymatreader.read_mat(path).items() if name[:2] != "__"}
    return Contents({name.removesuffix(".Data"): series for name, series in _series(variables, "")})


def _series(value: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """Walks structs and cells. The parts of a name are joined by dots, as in `rig.Y.vibration`."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        if value.size >= _FEWEST_SAMPLES and value.squeeze().ndim <= 2:
            columns = series_of(value)
            yield from [(name, columns[0])] if len(columns) == 1 else _series(columns, name)
    elif isinstance(value, list):
        yield from _series(dict(enumerate(value)), name)
    elif isinstance(value, dict):
        for key, item in _by_element_name(value).items():
            yield from _series(item, f"{name}.{key}" if name else key)


def _by_element_name(struct: dict[Any, Any]) -> dict[Any, Any]:
    """Turns a struct array whose elements have distinct `Name` fields into a mapping from those names."""
    names = struct.get("Name")
    if not isinstance(names, list) or len({name for name in names if isinstance(name, str)}) != len(names):
        return struct
    return {name: {field: values[at] for field, values in struct.items()} for at, name in enumerate(names)}
