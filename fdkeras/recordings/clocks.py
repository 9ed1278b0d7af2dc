"""Takes the step from a column of times or counts, and checks that no sample is missing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings.contents import SAME_RATE, Series

_BLOCK, _MARGIN = 1 << 21, 2048
_START_UP_STEPS = 3  # Loggers often start unevenly.
_LONG, _SHORT = 1.6, 0.7  # Steps, as shares of the usual one.
_STRETCH = 256  # Samples that a clock has to catch up in.
_MAX_PACKET = 64  # Samples that arrive, and are stamped, at nearly one moment.
_MAX_TOLERANCE = 0.01
_REMEDY = "Cut the recording there, or record it again."


@dataclass(frozen=True)
class Step:
    """The time between samples, in the column's unit. The other fields are those of `Rate`."""

    size: float
    tolerance: float = SAME_RATE
    doubt: str = ""


def blocks(series: Series) -> Iterator[tuple[int, np.ndarray]]:
    """Each with its start. They overlap, so that every step lies well inside one."""
    starts = range(0, max(1, len(series) - _MARGIN), _BLOCK)
    return zip(starts, (series[at : at + _BLOCK + _MARGIN] for at in starts), strict=True)


def check_count(series: Series, name: str) -> None:
    """A counter may step by more than one, repeat for each packet, or start again at a power of two."""
    for start, block in blocks(series):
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


def step_of(series: Series, name: str) -> Step | None:
    """None if the clock ticks too seldom to tell."""
    steps = [_block_step(block, start, name) for start, block in blocks(series)]
    if not (known := [step for step in steps if step]):
        return None
    if not all(
        np.isclose(each.size, known[0].size, each.tolerance + known[0].tolerance, 0) for each in known
    ):
        raise _uneven(name)
    return known[0]


@np.errstate(invalid="ignore", over="ignore")
def _block_step(times: np.ndarray, start: int, name: str) -> Step | None:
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
            return Step(size, tolerance, "it skips ahead at regular intervals, as lost samples would make it")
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
    limit = (1.6 if coarse else 0.6) * size + 6 * scatter
    suspects = [(rows[each, 0], rows[each + 2, -1]) for each in np.flatnonzero(shifts > limit)]
    # A jump near an end leaves too few samples for that, so there the outermost lag must be like others.
    if lags[-1, -1] > (before := lags[:-1][-12:]).max() + limit + np.ptp(before):
        suspects.append((rows[-2, -1], rows[-1, -1]))
    if lags[0, 0] < (after := lags[1:13]).min() - limit - np.ptp(after):
        suspects.append((rows[0, 0], rows[1, 0]))
    for first, last in suspects[:1]:
        ticks = at[(first <= at) & (at <= last)]
        jump = np.argmax(np.diff(times[ticks]) - size * np.diff(ticks))
        raise _jump(times, ticks[jump + 1] - 1, start, name)


def _fit(at: np.ndarray, elapsed: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope of the best line, and how far each time lags behind it."""
    centred, elapsed = at - at.mean(), elapsed - elapsed.mean()
    size = float(centred @ elapsed / (centred @ centred))
    return size, elapsed - size * centred


def _checked(size: float, lags: np.ndarray, at: np.ndarray, name: str, least_lag: float = 0) -> Step:
    """Refuses a clock that bends away from its line by more than it jitters."""
    span, parts = size * (at[-1] - at[0]), np.array_split(lags, min(8, len(lags)))
    jitter = min(np.ptp(part) for part in parts)
    if np.ptp([np.median(part) for part in parts]) > 2 * size + 2 * jitter + SAME_RATE * span:
        raise _uneven(name)
    tolerance = max(SAME_RATE, (np.ptp(lags) + least_lag) / span)
    doubt = "its stamps are too rough to give the rate" if tolerance > _MAX_TOLERANCE else ""
    return Step(size, float(tolerance), doubt)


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
