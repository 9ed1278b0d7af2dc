"""The series and their settings among named variables, which may be nested in structs and cells."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings import limits, timing
from fdkeras.recordings.contents import Contents, Metadata, Series, same_rate, series_of
from fdkeras.recordings.metadata import search

_MIN_SAMPLES = 16  # Shorter arrays are settings, such as a speed or a date.

type Place = tuple[str, ...]


def of_variables(variables: dict[str, Any], *, by_name: bool = False) -> Contents:
    """The parts of a name are joined by dots, as in `rig.Y.vibration`. `by_name` sorts them."""
    leaves = dict(_leaves(variables, ()))
    groups: dict[Place, dict[str, Series]] = defaultdict(dict)
    settings = {}
    for place, value in sorted(leaves.items()) if by_name else leaves.items():
        if isinstance(value, str) or value.size == 1:
            text = value if isinstance(value, str) else f"{value.item():.12e}"
            # An analyser's x_values says what its increment and its label are of.
            name = " ".join(place[-3:] if re.search(r"[xy]_values", " ".join(place)) else place[-1:])
            settings[place] = f"{re.sub(r'(?<=[a-z])(?=[A-Z][a-z])', ' ', name)}: {text}"
        elif value.size >= _MIN_SAMPLES and value.squeeze().ndim <= 2:
            parts = series_of(value)
            groups[place[:-1]] |= {
                place[-1] + f".{at}" * (len(parts) > 1): each for at, each in enumerate(parts)
            }
    limits.check_channels(sum(map(len, groups.values())))

    contents = Contents()
    for group, columns in groups.items():
        facts = {name: _nearest((*group, name), settings, groups) for name in columns}
        found = timing.of_columns(columns, facts, table=False)
        for outer in (group[:at] for at in reversed(range(len(group))) if group[:at] in groups):
            if not found.axes:  # A struct that has no time of its own shares that of one around it.
                both = timing.of_columns(
                    groups[outer] | columns, dict.fromkeys(groups[outer], Metadata()) | facts, table=False
                )
                found = Contents(found.channels, {name: both.metadata[name] for name in columns})
                break
        contents.add(found, "".join(f"{part}." for part in group))
    # A struct's samples go by the struct's name.
    names = {name: name.removesuffix(".Data") for name in contents.channels}
    return Contents(
        {names[name]: series for name, series in contents.channels.items()},
        {names[name]: facts for name, facts in contents.metadata.items()},
        {names[name] for name in contents.axes},
    )


def _nearest(place: Place, settings: dict[Place, str], groups: Collection[Place]) -> Metadata:
    """Each fact from the setting whose name is most like the series' own, outside other series' structs."""
    words = re.split(r"[._]", ".".join(place))
    by_likeness = defaultdict(list)
    for other, line in settings.items():
        shared = _shared(place[:-1], other[:-1])
        if not any(other[:at] in groups for at in range(shared + 1, len(other))):
            by_likeness[_shared(words, re.split(r"[._]", ".".join(other)))].append(line)
    found = Metadata()
    for _, lines in sorted(by_likeness.items()):
        facts = _search(*lines)
        # Of several rates, nothing says which is whose.
        rates = {each.hz for line in lines if (each := _search(line, f"x unit: {facts.axis_unit}").rate)}
        found |= facts if len(rates) < 2 or same_rate(min(rates), max(rates)) else replace(facts, rate=None)
    return found


@lru_cache(maxsize=1 << 14)  # Every series of a file asks about the same settings.
def _search(*lines: str) -> Metadata:
    return search(lines)


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """How many parts they begin with alike."""
    return [*(a == b for a, b in zip(one, other, strict=False)), False].index(False)


def _leaves(value: Any, place: Place) -> Iterator[tuple[Place, np.ndarray | str]]:
    if len(place) > limits.DEEPEST_NESTING:
        raise ContentError(
            f"its structs nest deeper than the limit, {limits.DEEPEST_NESTING}. Save the signal alone."
        )
    if isinstance(value, list | dict):
        for key, item in enumerate(value) if isinstance(value, list) else _by_element_name(value).items():
            yield from _leaves(item, (*place, str(key)))
    elif isinstance(value, np.ndarray | Real | str | bytes):
        if (array := np.asarray(value)).dtype.kind in "iuf":
            yield place, array
        elif array.size == 1 and isinstance(text := array.item(), str | bytes):
            yield place, text if isinstance(text, str) else text.decode(errors="replace")


def _by_element_name(struct: dict[Any, Any]) -> dict[Any, Any]:
    """Turns a struct array whose elements have distinct `Name` fields into a mapping from those names."""
    names = struct.get("Name")
    if not isinstance(names, list) or len({name for name in names if isinstance(name, str)}) != len(names):
        return struct
    return {name: {field: values[at] for field, values in struct.items()} for at, name in enumerate(names)}
