"""Finds the time axis among some columns, and takes the rate from it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Literal

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings import clocks, limits
from fdkeras.recordings.contents import SAME_RATE, Contents, Metadata, Rate, Series, spectrum, tidy_rate
from fdkeras.recordings.metadata import FREQUENCY, MAX_BARE_STEP_S, seconds_per, unit_in_name

CLOCK = "clock s"  # The unit of a column that held dates or times of day.

_TIME = re.compile(
    r"(\w+ )?(time|zeit) ?(stamp|stempel)?s?(\W+\w+)?\W*|(t|ts|date ?time|tiempo|temps|tempo"
    r"|tid|tijd|时间|x value|elapsed|uptime|epoch|unix|clock|time ?(stamp)?s?)\d?\b.*|\w*seconds\b.*"
)
_COUNTER = re.compile(
    r"n|i|no|nr|idx|id|index|count(er)?|row|line|seq\w*|samples?( \w+)?|packet( \w+)?|unnamed.*"
)
_QUANTITY = re.compile(r"rpm|speed|drehzahl|temp(?![so]\b)|°|angle|deg|pos|dist|load|torque|press|tach|volt")
_MIN_RISING = 16

type Kind = Literal["time", "like time", "counter", "frequency", "other"]


def of_columns(
    columns: Mapping[str, Series],
    metadata: Metadata | Mapping[str, Metadata] | None = None,
    units: Mapping[str, str] | None = None,
    *,
    table: bool = True,
    interruption: str = "",
) -> Contents:
    """The columns are one group: a `table`, whose order counts, or the variables of one struct.

    `metadata` is for all, or for each by name. An `interruption` is a fault unless an axis shows that no
    sample is missing there.
    """
    limits.check_channels(len(columns))
    stated = metadata if isinstance(metadata, Mapping) else dict.fromkeys(columns, metadata or Metadata())
    units = {name: (units or {}).get(name) or unit_in_name(name) for name in columns}
    kinds: dict[str, Kind] = {}
    for at, (name, series) in enumerate(columns.items()):
        leads = table and list(kinds.values()) == ["counter"] * at
        if kind := _kind(name, units[name], series, leads=leads):
            kinds[name] = kind
    if "time" in kinds.values():  # Beside a true clock, a rising frequency is the drive's.
        kinds = {name: kind if kind in ("time", "counter") else "other" for name, kind in kinds.items()}

    @cache
    def with_axes(facts: Metadata, axes: tuple[str, ...]) -> Metadata:
        if not axes:
            return facts | Metadata(fault=interruption)
        return _with_axes(facts, {name: kinds[name] for name in axes}, columns, units)

    found = {}
    for axes, signals in _runs(list(columns), kinds, table):
        for name in signals:
            own = (
                axis for axis in axes if kinds[axis] != "other" and len(columns[axis]) == len(columns[name])
            )
            found[name] = with_axes(stated[name], tuple(own)) | Metadata(unit=units[name])
    return Contents(dict(columns), found, set(kinds))


def _runs(names: list[str], kinds: Mapping[str, Kind], table: bool) -> list[tuple[list[str], list[str]]]:
    """Axes and their signals. In a table of time, signal, time, signal, each has the time on its left."""
    runs: list[tuple[list[str], list[str]]] = [([], [])]
    for at, name in enumerate(names):
        timed = "time" in map(kinds.get, runs[-1][0])
        if table and kinds.get(name) == "time" and timed and runs[-1][1] and set(names[at:]) - set(kinds):
            runs.append(([], []))
        runs[-1][name not in kinds].append(name)
    return runs


@np.errstate(invalid="ignore", over="ignore")
def _kind(name: str, unit: str, series: Series, *, leads: bool) -> Kind | None:
    """None for what could be a signal. Only a column that `leads` its table is time by its form alone."""
    if unit == CLOCK:
        return "time"
    if len(series) < 2:
        return None
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", re.sub(r"\.\d+$", "", name)).casefold().strip()
    words, head = f"{spaced} {unit}".casefold(), np.asarray(series[:4096], np.float64)
    steps = np.diff(head[np.isfinite(head)])
    ups, downs = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if ups < 9 * downs:  # A clock that is set back is still a clock, and is checked as one.
        return None
    timed = seconds_per(unit) or (seconds_per(spaced) and ups and (" " in spaced or len(spaced) > 1))
    if (timed or _TIME.fullmatch(spaced)) and not _QUANTITY.search(words):
        return "time"
    if len(series) <= _MIN_RISING or not ups:
        return None
    if FREQUENCY.search(words) and not _QUANTITY.search(words):
        return "frequency"
    if not _QUANTITY.search(words):
        if _COUNTER.fullmatch(spaced) or (np.mean(steps == 1) > 0.9 and np.all(head % 1 == 0)):
            return "counter"
        usual = np.median(steps)
        if leads and not unit and usual > 0 and np.mean(np.abs(steps / usual - 1) < 0.55) > 0.9:
            return "like time"
    return "other" if all(np.all(block[1:] >= block[:-1]) for _, block in clocks.blocks(series)) else None


def _with_axes(
    metadata: Metadata, kinds: Mapping[str, Kind], columns: Mapping[str, Series], units: Mapping[str, str]
) -> Metadata:
    """What the metadata and those axes say together."""
    if metadata.fault:
        return metadata
    rates = {}
    try:
        for name, kind in kinds.items():
            if kind == "frequency":
                raise ContentError(spectrum(f"its axis is {name}"))
            if kind == "counter":
                clocks.check_count(columns[name], name)
            if kind in ("time", "like time") and (step := clocks.step_of(columns[name], name)):
                first = float(columns[name][:1][0])
                unit_s = seconds_per(units[name]) or seconds_per(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name))
                if since_1970 := next((s for s in (1, 1e-3, 1e-6, 1e-9) if 1e9 < first * s < 4e9), None):
                    unit_s = unit_s or since_1970
                    if unit_s == since_1970:
                        metadata = replace(metadata, start=datetime.fromtimestamp(first * unit_s, UTC))
                inferred = kind != "time" and not since_1970
                if inferred and abs(first) > 2 * step.size * len(columns[name]):
                    continue  # It starts far from zero, as a speed or a temperature does.
                unit_s = unit_s or seconds_per(metadata.axis_unit)
                if unit_s or (step.size <= MAX_BARE_STEP_S * (1 + SAME_RATE) and not units[name]):
                    hz = tidy_rate(1 / (step.size * (unit_s or 1)))
                    doubt = step.doubt and f"{name} runs at about {hz:.4g} Hz, but {step.doubt}"
                    rates[name] = Rate(hz, step.tolerance, doubt, inferred)
        return replace(metadata, rate=_one_rate(metadata.rate, rates))
    except ContentError as error:
        return replace(metadata, fault=str(error))


def _one_rate(stated: Rate | None, by_column: Mapping[str, Rate]) -> Rate | None:
    """The most exact, if all agree. A stated one goes before an equally exact clock."""
    ranked = sorted(by_column.items(), key=lambda item: (bool(item[1].doubt), item[1].tolerance))
    if stated:
        rough = ranked and not ranked[0][1].doubt and ranked[0][1].tolerance < stated.tolerance
        ranked.insert(len(ranked) if rough else 0, ("", stated))
    for name, rate in ranked[1:]:
        best_name, best = ranked[0]
        if not (rate.agrees(best.hz) or best.agrees(rate.hz)):
            claims = [f"{n} runs at" if n else "it states" for n in (best_name, name)]
            raise ContentError(
                f"{claims[0]} {best.hz:g} Hz, but {claims[1]} {rate.hz:g} Hz. Samples may be missing. "
                "If none is, correct or remove one of the two."
            )
    return ranked[0][1] if ranked else None
