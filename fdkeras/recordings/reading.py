"""The door through which every file and array comes in."""

import functools
import importlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from fdkeras.errors import BadSignalError, FdkerasError, check_positive
from fdkeras.recordings import limits
from fdkeras.recordings.channels import ChannelChoice, choose_channels, other_names
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.recording import Recording
from fdkeras.recordings.stream import Stream, reading_errors
from fdkeras.recordings.timing import same_rate

# Each reader's module is imported when it is first needed.
READERS = {
    **dict.fromkeys((".wav", ".rf64", ".flac"), "audio.read_audio"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "text.read_text"),
    ".mat": "mat.read_mat",
    ".npy": "arrays.read_npy",
    ".npz": "arrays.read_npz",
    ".parquet": "tables.read_parquet",
    ".tdms": "instruments.read_tdms",
    **dict.fromkeys((".uff", ".unv"), "instruments.read_uff"),
    ".lvm": "instruments.read_lvm",
}
_STREAMED = ("read_audio", "read_npy", "read_tdms")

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
    from fdkeras.recordings.tables import of_table  # pandas is slow to import.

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
    for name in chosen.values():
        if name in contents.faults:
            raise BadSignalError(entry.path, contents.faults[name])
    if len({(len(contents.channels[name]), contents.rates_hz.get(name)) for name in chosen.values()}) > 1:
        raise FdkerasError(
            f"{entry.path}: {', '.join(chosen)} differ in length or rate. Choose with --channel."
        )
    return Stream(
        name=entry.path,
        series={asked: contents.channels[name] for asked, name in chosen.items()},
        sample_rate_hz=sample_rate_of(
            entry, contents.rates_hz.get(next(iter(chosen.values()))), sample_rate_hz
        ),
        rpm=entry.rpm or rpm,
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
    if path.suffix.lower() not in READERS:
        raise BadSignalError(name, f"its type is unknown. Save it as one of: {', '.join(READERS)}.")
    module, reader = READERS[path.suffix.lower()].split(".")
    if reader not in _STREAMED:
        limits.check_bytes(path.stat().st_size)
    return getattr(importlib.import_module(f"{__package__}.{module}"), reader)(path)


def sample_rate_of(entry: Entry, stored_hz: float | None, fallback_hz: float | None) -> float:
    listed_hz = entry.sample_rate_hz
    if stored_hz and listed_hz and not same_rate(stored_hz, listed_hz):
        raise FdkerasError(
            f"{entry.path}: the file says {stored_hz:g} Hz and the manifest {listed_hz:g} Hz. "
            "Correct one of them."
        )
    if not (rate_hz := listed_hz or stored_hz or fallback_hz):
        raise FdkerasError(
            f"{entry.path}: the file doesn't state its sample rate, nor times with a clear unit. "
            "Pass --sample_rate_hz, or add a sample_rate_hz column to the manifest."
        )
    if stored_hz and fallback_hz and not same_rate(stored_hz, fallback_hz):
        _warn_of_own_rate(stored_hz, fallback_hz)
    limits.check_rate(entry.path, rate_hz)
    return float(rate_hz)


@functools.cache  # Once for each rate, not for each file.
def _warn_of_own_rate(stored_hz: float, fallback_hz: float) -> None:
    _log.warning(
        "Files that state %g Hz are read at that, not at --sample_rate_hz=%g.", stored_hz, fallback_hz
    )
