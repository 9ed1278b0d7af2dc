"""Searches what a file says beside its samples for the rate, the units and the start time.

Every format turns its settings into lines of text, such as "Sample rate: 25.6 kHz", and is searched alike.
"""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal

from fdkeras.errors import ContentError
from fdkeras.recordings.contents import SAME_RATE, Metadata, Rate, spectrum, tidy_rate

# Any longer, and a step with no unit is more likely in milliseconds than in seconds.
MAX_BARE_STEP_S = 0.01
FREQUENCY = re.compile(r"\b(f|freq\w*|k?hz|orders?|cpm)\b", re.IGNORECASE)

_SECONDS_BY_UNIT = {
    r"s|secs?|seconds?|sekunden?": 1,
    r"ms|msecs?|millis|milliseconds?": 1e-3,
    r"us|μs|usecs?|micros|microseconds?": 1e-6,
    r"ns|nsecs?|nanos|nanoseconds?": 1e-9,
    r"mins?|minutes?": 60,
    r"h|hrs?|hours?": 3600,
}
_UNITS = {
    r"g|gs|g's|g_?n": "g",
    r"mg": "mg",
    r"m/s(ec)?(\^?2|²|\*\*2|/s)|m[ ·*]?s(\^?-2|⁻²)|mps2": "m/s²",
    r"mm/s(ec)?": "mm/s",
    r"m/s(ec)?": "m/s",
    r"in/s(ec)?|ips": "in/s",
    r"v|volts?": "V",
    r"mv|millivolts?": "mV",
}
_MAX_STEP_ROUNDING = 0.05

_GAP = r"[\s:=,;|\"]+"
_VALUE = (
    rf"(?:\s*[\[(](?P<before>[^\])]*)[\])]|\s+(?P<bare>k?hz|[mμµun]?s))?{_GAP}"
    r"(?P<number>-?(\d{1,3}([ '\xa0\u202f]\d{3})+\b|\d+(?:[.,]\d+)*)(?:e[-+]?\d+)?)"
    r"[\s,;|\"]*(?P<after>[^\W\d][\w/]*)?"
)
_RATE = re.compile(
    r"\b(?:(?:sampl(?:e|ing)|data|scan|acquisition) ?(?:rate|freq(?:uency)?)|samples per sec(?:ond)?"
    rf"|abtastrate|fs|sr|srate|odr|^\W*rate){_VALUE}",
    re.IGNORECASE,
)
_STEP = re.compile(
    r"(?:\b(?:(?:sampl(?:e|ing)|time|x|x.axis|x values|wf|t) ?(?:interval|period|step|inc(?:rement)?|delta)"
    rf"|delta ?[tx]|dt)|^\W*(?:increment|interval)){_VALUE}",
    re.IGNORECASE,
)
_AXIS = r"(?:x|x.axis|x values quantity|horizontal|wf x)"
_AXIS_UNIT = re.compile(rf"\b{_AXIS} ?(?:units?(?: string| label)?|label|dimension){_GAP}([^\s,;\"]+)", re.I)
_UNIT = re.compile(
    r"(?:^\W*|\b(?:y|y.axis|vertical|header|engineering|signal) ?)units?(?: string| label)?"
    rf"{_GAP}(?P<unit>[^\t,;\"]+)|\by values quantity label{_GAP}(?P<label>.+)",
    re.IGNORECASE,
)
_WHEN = re.compile(r"date|datum|\btime|start|created|recorded|zeit", re.IGNORECASE)
_DATE = re.compile(r"(?<![\d.])(\d{1,4})([-/.])(\d{1,2}|[a-z]{3})\2(\d{2,4}|\d)(?![\d.])", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"(?<![\d:+])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?\s*([ap]m)?", re.IGNORECASE)


def search(lines: Iterable[str]) -> Metadata:
    lines = [line[:500].replace("_", " ") for line in lines]
    axis_unit = next((found[1] for found in map(_AXIS_UNIT.search, lines) if found), "")
    units = {(found["unit"] or found["label"]).strip() for line in lines for found in _UNIT.finditer(line)}
    try:
        if FREQUENCY.search(axis_unit):
            raise ContentError(spectrum(f"its axis is in {axis_unit}"))
        return Metadata(
            rate=_stated_rate(lines) or _stated_step(lines, axis_unit),
            axis_unit=axis_unit,
            unit=unit_name(units.pop()) if len(units) == 1 else "",
            start=moment_in(" ".join(filter(_WHEN.search, lines))),
        )
    except ContentError as error:
        return Metadata(fault=str(error))


def seconds_per(words: str) -> float | None:
    """The length of the unit of time that is among the words."""
    words = words.casefold()
    return next((s for unit, s in _SECONDS_BY_UNIT.items() if re.search(rf"\b({unit})\b", words)), None)


def known_unit(text: str) -> str:
    """One spelling for each unit of vibration, or else nothing."""
    return next((name for unit, name in _UNITS.items() if re.fullmatch(unit, text, re.IGNORECASE)), "")


def unit_name(text: str) -> str:
    text = text.strip(" []()")
    return known_unit(text) or ("" if text.casefold() in ("none", "-") else text)


def unit_in_name(name: str) -> str:
    """As in "acc [m/s^2]" or "acc_g"."""
    if found := re.search(r"[\[(]([^\[(]*)[\])](\.\d+)?\s*$", name):
        return unit_name(found[1])
    return (
        known_unit(found[1])
        if (found := re.search(r"\w[_ ](?:in )?(\S+)$", name)) and "_" not in found[1]
        else ""
    )


def moment_in(text: str) -> datetime | None:
    """The first date with the first time of day. A date such as 03/09/2025 could be two, and gives none."""
    if not (date := _DATE.search(text)) or not (clock := _TIME_OF_DAY.search(text)):
        return None
    first, mark, second, third = date.groups()
    year = "%Y" if len(third) == 4 else "%y"
    if len(first) == 4:
        forms = ["%Y %m %d"]
    else:
        forms = [f"%d %b {year}", f"%d %m {year}", *[f"%m %d {year}"] * (mark != ".")]
    hour, minute, seconds, fraction, half = clock.groups()
    hour = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    found = set()
    for form in forms:
        with suppress(ValueError):
            of_day = time(hour, int(minute), int(seconds or 0), int((fraction or "").ljust(6, "0")[:6]))
            found.add(datetime.combine(datetime.strptime(f"{first} {second} {third}", form), of_day))
    return found.pop() if len(found) == 1 else None


def _stated_rate(lines: list[str]) -> Rate | None:
    """One like 12,000 could be 12 or twelve thousand, and is left."""
    for found in filter(None, map(_RATE.search, lines)):
        unit = found["before"] or found["bare"] or found["after"] or "hz"
        if not (prefix := re.fullmatch(r"(k|M)?(?i:hz|sa?/s|sps|samples?(/s\w*)?)|(K)(?i:hz|s/s)", unit)):
            continue
        factor = {"k": 1e3, "K": 1e3, "M": 1e6}.get(prefix[1] or prefix[3], 1)
        number = _number(found["number"])
        if number and (factor > 1 or not re.fullmatch(r"\d{1,3}[.,]\d{3}", found["number"])):
            return Rate(tidy_rate(_positive(number, "sample rate") * factor))
    return None


def _stated_step(lines: list[str], axis_unit: str) -> Rate | None:
    """A step that is written with few digits gives the rate only roughly."""
    for found in filter(None, map(_STEP.search, lines)):
        if not (number := _number(found["number"])):
            continue
        unit_s = seconds_per(found["before"] or found["bare"] or found["after"] or axis_unit)
        step = _positive(number, "time step")
        # LabVIEW writes a step of 1 s where it was given no timing.
        if (step * unit_s < 1) if unit_s else step <= MAX_BARE_STEP_S:
            rounding = 0.5 * 10.0 ** int(number.as_tuple().exponent) / step
            return Rate(
                tidy_rate(1 / (step * (unit_s or 1))), min(max(rounding, SAME_RATE), _MAX_STEP_ROUNDING)
            )
    return None


def _number(text: str) -> Decimal | None:
    text = re.sub(r"[\s']", "", text).replace(",", ".")
    return Decimal(text) if text.count(".") < 2 and 1e-30 < abs(float(text)) < math.inf else None


def _positive(number: Decimal, what: str) -> float:
    if number < 0:
        raise ContentError(f"it states a {what} of {float(number):g}, which is below zero. Correct that.")
    return float(number)
