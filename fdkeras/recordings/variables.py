"""The series and the rate among named variables, which may be nested in structs and cells."""

import re
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings import limits, timing
from fdkeras.recordings.contents import Contents, series_of

_FEWEST_SAMPLES = 16  # Shorter arrays are settings, such as a speed or a date.


def of_variables(variables: dict[str, Any], *, by_name: bool = False) -> Contents:
    """The parts of a name are joined by dots, as in `rig.Y.vibration`. `by_name` sorts them."""
    columns: dict[str, np.ndarray] = {}
    rates_hz = set()
    leaves = dict(_leaves(variables, "", 0))
    for name, value in sorted(leaves.items()) if by_name else leaves.items():
        if value.size == 1 and re.fullmatch(timing.RATE_NAME, name.rpartition(".")[2], re.IGNORECASE):
            rates_hz.add(float(value.item()))
        elif value.size >= _FEWEST_SAMPLES and value.squeeze().ndim <= 2:
            name, parts = name.removesuffix(".Data"), series_of(value)
            columns |= (
                {name: parts[0]}
                if len(parts) == 1
                else {f"{name}.{at}": each for at, each in enumerate(parts)}
            )
    # Of several rates, nothing says which is whose.
    return timing.of_columns(columns, stated_hz=rates_hz.pop() if len(rates_hz) == 1 else None)


def _leaves(value: Any, name: str, depth: int) -> Iterator[tuple[str, np.ndarray]]:
    if depth > limits.DEEPEST_NESTING:
        raise ContentError(
            f"its structs nest deeper than the limit, {limits.DEEPEST_NESTING}. Save the signal alone."
        )
    if isinstance(value, np.ndarray | Real) and np.asarray(value).dtype.kind in "iuf":
        yield name, np.asarray(value)
    elif isinstance(value, list | dict):
        for key, item in enumerate(value) if isinstance(value, list) else _by_element_name(value).items():
            yield from _leaves(item, f"{name}.{key}" if name else str(key), depth + 1)


def _by_element_name(struct: dict[Any, Any]) -> dict[Any, Any]:
    """Turns a struct array whose elements have distinct `Name` fields into a mapping from those names."""
    names = struct.get("Name")
    if not isinstance(names, list) or len({name for name in names if isinstance(name, str)}) != len(names):
        return struct
    return {name: {field: values[at] for field, values in struct.items()} for at, name in enumerate(names)}
