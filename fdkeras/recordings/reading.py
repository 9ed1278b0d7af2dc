"""The door through which every file and array comes in."""

import functools
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from fdkeras.errors import BadSignalError, FdkerasError, check_positive
from fdkeras.recordings import formats, limits
from fdkeras.recordings.channels import ChannelChoice, choose_channels, other_names
from fdkeras.recordings.contents import SAME_RATE, Contents, Rate
from fdkeras.recordings.recording import Recording
from fdkeras.recordings.stream import Stream, reading_errors

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row of a manifest. `contents` supplies the samples of a recording that isn't a file."""

    path: str
    label: str | None = None
    sample_rate_hz: float | None = None
    rpm: float | None = None
    channel: ChannelChoice = None
    group: str | None = None
    condition: str | None = None
    contents: Callable[[], Contents] | None = None

    @classmethod
    def of(cls, recording: Any, name: str = "array", **facts: Any) -> Self:
        """The entry of a path or, under that `name`, of an array, a Series or a DataFrame."""
        if isinstance(recording, str | os.PathLike):
            return cls(path=os.fspath(recording), **facts)
        return cls(path=name, contents=functools.partial(_in_memory, recording), **facts)


def _in_memory(samples: Any) -> Contents:
    if not hasattr(samples, "iloc"):
        return Contents.of_array(np.asarray(samples))
    from fdkeras.recordings.formats.tables import of_table  # pandas is slow to import.

    return of_table(samples)


def open_stream(
    entry: Entry,
    *,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    trained_on: Sequence[str] = (),
) -> Stream:
    """Settles an entry's channels and rate. The keywords fill what the entry and the file leave open."""
    check_positive(sample_rate_hz=sample_rate_hz, rpm=rpm)
    contents = read_contents(entry)
    channel = channel if entry.channel is None else entry.channel
    chosen = choose_channels(contents, entry.path, channel, trained_on=trained_on)
    facts = [contents.metadata[name] for name in chosen.values()]
    if fault := next((each.fault for each in facts if each.fault), None):
        raise BadSignalError(entry.path, fault)
    if (
        len(
            {
                (len(contents.channels[n]), each.rate and each.rate.hz)
                for n, each in zip(chosen.values(), facts, strict=True)
            }
        )
        > 1
    ):
        raise FdkerasError(
            f"{entry.path}: {', '.join(chosen)} differ in length or rate. Choose with --channel."
        )
    return Stream(
        name=entry.path,
        series={asked: contents.channels[name] for asked, name in chosen.items()},
        sample_rate_hz=sample_rate_of(entry, facts[0].rate, sample_rate_hz),
        rpm=entry.rpm or rpm,
        units=tuple(each.unit for each in facts),
        start=facts[0].start,
        doubts=other_names(list(chosen), trained_on) if channel in (None, "all") else (),
    )


def read_recording(entry: Entry, **gaps: Any) -> Recording:
    """Reads and checks a whole recording. It takes the keywords of `open_stream`."""
    return open_stream(entry, **gaps).whole(label=entry.label, group=entry.group, condition=entry.condition)


def read_contents(entry: Entry) -> Contents:
    with reading_errors(entry.path):
        contents = entry.contents() if entry.contents else _read_file(entry.path)
    if not any(map(len, contents.channels.values())):
        raise BadSignalError(entry.path, "it is empty, or holds no series long enough to be a signal.")
    return contents


def _read_file(name: str) -> Contents:
    path = Path(name)
    if not path.is_file():
        folder = "it is a folder. Pass a folder as --data."
        raise BadSignalError(name, folder if path.is_dir() else "there is no such file. Check the path.")
    if not (found := formats.format_of(path)):
        raise BadSignalError(name, f"its type is unknown. Save it as one of: {', '.join(formats.SUFFIXES)}.")
    if found not in formats.STREAMED:
        limits.check_bytes(path.stat().st_size)
    return formats.read(path, found)


def sample_rate_of(entry: Entry, stored: Rate | None, flag_hz: float | None) -> float:
    """A file's own rate goes before the flag, as far as its digits go. The manifest must agree with it."""
    given_hz = entry.sample_rate_hz or flag_hz
    if stored and given_hz and stored.agrees(given_hz):
        rough = stored.doubt or stored.tolerance > SAME_RATE
        rate_hz = given_hz if rough or entry.sample_rate_hz else stored.hz
    elif stored and given_hz and (entry.sample_rate_hz or stored.doubt or stored.inferred):
        other = "the manifest" if entry.sample_rate_hz else "--sample_rate_hz"
        raise FdkerasError(
            f"{entry.path}: the file says {stored.hz:g} Hz and {other} {given_hz:g} Hz. Correct one of them."
        )
    elif stored and not stored.doubt:
        rate_hz = stored.hz
        if given_hz:
            _warn_of_own_rate(rate_hz, given_hz)
    elif given_hz:
        rate_hz = given_hz
    else:
        cause = (
            stored.doubt if stored else "the file doesn't state its sample rate, nor times with a clear unit"
        )
        raise FdkerasError(
            f"{entry.path}: {cause}. Pass --sample_rate_hz, or add a sample_rate_hz column to the manifest."
        )
    limits.check_rate(entry.path, rate_hz)
    return float(rate_hz)


@functools.cache  # Once for each rate, not for each file.
def _warn_of_own_rate(stored_hz: float, fallback_hz: float) -> None:
    _log.warning(
        "Files that state %g Hz are read at that, not at --sample_rate_hz=%g.", stored_hz, fallback_hz
    )
