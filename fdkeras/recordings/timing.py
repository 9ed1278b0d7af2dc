"""Finds a table's time axis, takes the rate from it, and checks that no sample was dropped."""

import math
import re
from collections.abc import Mapping

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings import limits
from fdkeras.recordings.contents import Contents, Series, spectrum

_TIME = re.compile(
    r"(elapsed |rel\w* |abs\w* )?"
    r"(t|time ?(stamp)?s?|date ?time|zeit|tiempo|temps|tempo|时间|x value|\w*seconds)\b.*"
)
_COUNTER = re.compile(r"|n|i|no|nr|idx|id|index|count(er)?|row|line|seq\w*|samples?( \w+)?|unnamed.*")
_FREQUENCY = re.compile(r"\b(f|freq\w*|k?hz|orders?|cpm)\b")
_SECONDS_BY_UNIT = {
    r"s|secs?|seconds?": 1,
    r"ms|msecs?|milliseconds?": 1e-3,
    r"us|μs|usecs?|microseconds?": 1e-6,
    r"ns|nanoseconds?": 1e-9,
    r"min|minutes?": 60,
}
RATE_NAME = r"(sampl(e|ing)[ _-]?(rate|freq(uency)?)|data[ _]rate|fs|sr)([ _]?hz)?"
CLOCK = "clock s"  # The unit of a column that held dates or times of day.
_FEWEST_RISING = 16
_LOWEST_UNNAMED_RATE_HZ = 100  # Any lower, and times without a unit are more likely milliseconds.


def of_columns(
    columns: Mapping[str, Series], *, stated_hz: float | None = None, units: Mapping[str, str] | None = None
) -> Contents:
    """`stated_hz` is a rate that the file gives in so many words."""
    limits.check_channels(len(columns))
    axes, rates_hz, faults = set(), dict.fromkeys(columns, stated_hz) if stated_hz else {}, dict[str, str]()
    one_table = len(set(map(len, columns.values()))) == 1
    for at, (name, series) in enumerate(columns.items()):
        words = (
            f"{name.rpartition('.')[2]} {(units or {}).get(name, '')}".replace("_", " ").casefold().strip()
        )
        is_time, is_counter = (
            bool(_TIME.fullmatch(words)) or words.endswith(CLOCK),
            bool(_COUNTER.fullmatch(words)),
        )
        # A clock that is set back is still a clock, and is checked as one.
        rises = _rises(series, least_share=0.9 if is_time or is_counter else 1)
        if rises or words.endswith(CLOCK):
            axes.add(name)
        if not rises:
            continue
        siblings = [other for other, each in columns.items() if len(each) == len(series)]
        try:
            if _FREQUENCY.search(words):
                raise ContentError(spectrum(f"its axis is {name}"))
            if is_time or is_counter or (at == 0 and one_table):
                times = np.asarray(series[:], np.float64)
                step = _step(times, name)
                if not is_counter and (seconds := _seconds_per_unit(words, times[0], step)):
                    rate_hz = tidy_rate(1 / (step * seconds))
                    if stated_hz and not same_rate(rate_hz, stated_hz):
                        raise ContentError(
                            f"it states {stated_hz:g} Hz, but {name} runs at {rate_hz:g} Hz. Correct one."
                        )
                    rates_hz |= dict.fromkeys(siblings, stated_hz or rate_hz)
        except ContentError as error:
            faults |= dict.fromkeys(siblings, str(error))
    return Contents(dict(columns), rates_hz, frozenset(axes), faults)


def tidy_rate(rate_hz: float) -> float:
    """Undoes the rounding of a time step that was written with a few digits."""
    return float(round(rate_hz) if math.isclose(rate_hz, round(rate_hz), rel_tol=5e-5) else f"{rate_hz:.6g}")


def same_rate(one_hz: float, other_hz: float) -> bool:
    return math.isclose(one_hz, other_hz, rel_tol=1e-3)


def _rises(series: Series, least_share: float) -> bool:
    """Times and counters rise. Vibration never does. The head goes first, to spare reading a signal whole."""

    def rises(values: np.ndarray) -> bool:
        ups, downs = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
        return bool(ups >= least_share * (ups + downs) and (ups > 0 or len(values) < len(series)))

    return len(series) > _FEWEST_RISING and rises(series[:4096]) and rises(series[:])


def _step(times: np.ndarray, name: str) -> float:
    """The time between samples. Stamps may be rounded, even to repeats, or jitter a little."""
    remedy = "Cut the recording there, or record it again."
    if (missing := np.flatnonzero(~np.isfinite(times))).size:
        raise ContentError(f"{name} is missing or not a number at sample {missing[0]}. {remedy}")
    steps = np.diff(times)
    usual = np.quantile(steps[steps > 0], 0.9)
    if (odd := np.flatnonzero((steps < 0) | (steps > 1.6 * usual))).size:
        at = odd[0]
        what = "goes back" if steps[at] < 0 else "has a gap"
        raise ContentError(
            f"{name} {what} after sample {at}, from {times[at]:.15g} to {times[at + 1]:.15g}. {remedy}"
        )
    count = np.arange(len(times)) - (len(times) - 1) / 2
    step = count @ (times - times[0]) / (count @ count)
    if np.ptp(times - times[0] - step * count) > 2 * usual + 1e-4 * step * len(times):
        raise ContentError(
            f"{name} has gaps or uneven steps, so there is no one sample rate. Record at a fixed rate."
        )
    return float(step)


def _seconds_per_unit(words: str, first: float, step: float) -> float | None:
    """None if nothing says what the unit is."""
    for pattern, seconds in _SECONDS_BY_UNIT.items():
        if re.search(rf"\b({pattern})\b", words):
            return seconds
    for seconds in (1e-3, 1e-6, 1e-9):
        if 1e9 < first * seconds < 4e9:  # Unix time in this century.
            return seconds
    return 1 if step <= 1 / _LOWEST_UNNAMED_RATE_HZ else None
