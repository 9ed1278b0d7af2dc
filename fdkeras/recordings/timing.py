"""Finds the time axis among some columns, takes the rate from it, and checks that no sample is missing."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from typing import Literal

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings import limits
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
_BLOCK, _MARGIN = 1 << 21, 2048
_START_UP_STEPS = 3  # Loggers often start unevenly.
_LONG, _SHORT = 1.6, 0.7  # Steps, as shares of the usual one.
_STRETCH = 256  # Samples that a clock has to catch up in.
_MAX_PACKET = 64  # Samples that arrive, and are stamped, at nearly one moment.
_MAX_TOLERANCE = 0.01
_REMEDY = "Cut the recording there, or record it again."

type Kind = Literal["time", "like time", "counter", "frequency", "other"]


@dataclass(frozen=True)
class _Step:
    """The time between samples, in the column's unit. The other fields are those of `Rate`."""

    size: float
    tolerance: float = SAME_RATE
    doubt: str = ""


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
    return "other" if all(np.all(block[1:] >= block[:-1]) for _, block in _blocks(series)) else None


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
                _check_count(columns[name], name)
            if kind in ("time", "like time") and (step := _step(columns[name], name)):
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


def _one_rate(stated: Rate | None, clocks: Mapping[str, Rate]) -> Rate | None:
    """The most exact, if all agree. A stated one goes before an equally exact clock."""
    ranked = sorted(clocks.items(), key=lambda item: (bool(item[1].doubt), item[1].tolerance))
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


def _blocks(series: Series) -> Iterator[tuple[int, np.ndarray]]:
    """Each with its start. They overlap, so that every step lies well inside one."""
    starts = range(0, max(1, len(series) - _MARGIN), _BLOCK)
    return zip(starts, (series[at : at + _BLOCK + _MARGIN] for at in starts), strict=True)


def _check_count(series: Series, name: str) -> None:
    """A counter may step by more than one, repeat for each packet, or start again at a power of two."""
    for start, block in _blocks(series):
        _check_finite(block := np.asarray(block, np.float64), start, name)
        steps = np.diff(block)
        if steps.min() == steps.max():
            continue
        wraps = (steps < 0) & np.isin(1 - steps, 2.0 ** np.arange(4, 33))
        if np.any(block % 1):  # It holds times after all.
            _block_step(block, start, name)
        elif (
            odd := np.flatnonzero((steps < 0) & ~wraps | (steps > _LONG * np.median(steps[steps > 0])))
        ).size:
            raise _jump(block, odd[0], start, name)


def _step(series: Series, name: str) -> _Step | None:
    """None if the clock ticks too seldom to tell."""
    steps = [_block_step(block, start, name) for start, block in _blocks(series)]
    if not (known := [step for step in steps if step]):
        return None
    if not all(
        np.isclose(each.size, known[0].size, each.tolerance + known[0].tolerance, 0) for each in known
    ):
        raise _uneven(name)
    return known[0]


@np.errstate(invalid="ignore", over="ignore")
def _block_step(times: np.ndarray, start: int, name: str) -> _Step | None:
    """Samples are missing where the clock jumps ahead and stays ahead."""
    steps = np.diff(times)  # Before the cast, which would round nanoseconds since 1970.
    settled = steps[_START_UP_STEPS:] if len(steps) > 4 * _START_UP_STEPS else steps
    skipped, shortest, longest = len(steps) - len(settled), settled.min(), settled.max()
    if not (shortest >= 0 and np.isfinite([*steps[:skipped], longest]).all()) or times.dtype.kind == "u":
        _check_finite(times, start, name)
        if (back := np.flatnonzero(times[skipped + 1 :] < times[skipped:-1])).size:
            raise _jump(times, back[0] + skipped, start, name)
    times, start = times[skipped:], start + skipped
    if shortest > 0 and longest < _LONG * shortest:  # The usual case, which a few points settle.
        at = np.arange(0, len(times), -(-len(times) // 4096))
        size, lags = _fit(at, times[at] - times[0])
        return _checked(size, lags, at, name)

    # A clock that repeats itself is exact only where it ticks.
    coarse = np.mean(settled == 0) > 0.5
    at = np.flatnonzero(settled) + 1 if coarse else np.arange(len(times))
    if len(at) < 2:
        return None
    ticks = np.diff(times[at])
    usual, (size, lags) = np.median(ticks), _fit(at, times[at] - times[0])
    long, short = at[1:][ticks > _LONG * usual] - 1, np.count_nonzero(ticks < _SHORT * usual)
    in_packets = not coarse and usual < size / 3 and len(long) * _MAX_PACKET > len(times)
    if len(long) > 2 * short and not in_packets:  # No short steps make up for the long ones.
        if len(long) < 3 or np.ptp(lags) > 1.1 * (ticks.max() - usual):
            raise _jump(times, long[0], start, name)
        # Rounding looks just like a regular loss. It is likely only if it is common, and by one tick.
        by_one_tick = np.all(np.isclose(ticks, usual, 2e-3, 0) | np.isclose(ticks, 2 * usual, 2e-3, 0))
        if coarse or not by_one_tick or len(long) < len(ticks) / 10:
            tolerance = max(SAME_RATE, np.ptp(lags) / size / len(times))
            return _Step(
                size, tolerance, "it skips ahead at regular intervals, as lost samples would make it"
            )
    _check_no_lasting_jump(times, at, start, name, coarse=coarse)
    return _checked(size, lags, at, name, least_lag=size * coarse)


def _check_no_lasting_jump(times: np.ndarray, at: np.ndarray, start: int, name: str, *, coarse: bool) -> None:
    """Compares each stretch with the next but one. Jitter and stalls leave its least or its median lag."""
    length = int(np.clip(len(at) // 12, 1, _STRETCH))
    if (count := len(at) // length) < 3:
        return
    rows = at[np.linspace(0, len(at) - length, count).astype(int)[:, None] + np.arange(length)]
    elapsed = (times[rows] - times[0]).astype(np.float64)
    size = np.median(np.median(np.diff(elapsed, axis=0) / np.diff(rows, axis=0), axis=1))
    lags = elapsed - size * rows
    least, median = (each[2:] - each[:-2] for each in (lags.min(axis=1), np.median(lags, axis=1)))
    shifts = np.minimum(least, median)
    scatter = 1.5 * np.median(np.abs(shifts - np.median(shifts)))
    if (jumps := np.flatnonzero(shifts > (1.6 if coarse else 0.6) * size + 6 * scatter)).size:
        first, last = rows[jumps[0], 0], rows[jumps[0] + 2, -1]
        ticks = at[(first <= at) & (at <= last)]
        raise _jump(
            times, ticks[np.argmax(np.diff(times[ticks]) - size * np.diff(ticks)) + 1] - 1, start, name
        )


def _fit(at: np.ndarray, elapsed: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope of the best line, and how far each time lags behind it."""
    centred, elapsed = at - at.mean(), elapsed - elapsed.mean()
    size = float(centred @ elapsed / (centred @ centred))
    return size, elapsed - size * centred


def _checked(size: float, lags: np.ndarray, at: np.ndarray, name: str, least_lag: float = 0) -> _Step:
    """Refuses a clock that bends away from its line by more than it jitters."""
    span, parts = size * (at[-1] - at[0]), np.array_split(lags, min(8, len(lags)))
    jitter = min(np.ptp(part) for part in parts)
    if np.ptp([np.median(part) for part in parts]) > 2 * size + 2 * jitter + SAME_RATE * span:
        raise _uneven(name)
    tolerance = max(SAME_RATE, (np.ptp(lags) + least_lag) / span)
    doubt = "its stamps are too rough to give the rate" if tolerance > _MAX_TOLERANCE else ""
    return _Step(size, float(tolerance), doubt)


def _check_finite(times: np.ndarray, start: int, name: str) -> None:
    if (missing := np.flatnonzero(~np.isfinite(times))).size:
        raise ContentError(f"{name} is missing or not a number at sample {start + missing[0]}. {_REMEDY}")


def _jump(times: np.ndarray, at: int, start: int, name: str) -> ContentError:
    what = "goes back" if times[at + 1] < times[at] else "has a gap"
    return ContentError(
        f"{name} {what} after sample {start + at}, from {times[at]:.15g} to {times[at + 1]:.15g}. {_REMEDY}"
    )


def _uneven(name: str) -> ContentError:
    return ContentError(
        f"{name} has gaps or uneven steps, so there is no one sample rate. Record at a fixed rate."
    )
