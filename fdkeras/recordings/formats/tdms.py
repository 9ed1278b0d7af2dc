"""National Instruments' TDMS files."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nptdms import TdmsChannel, TdmsFile
from nptdms.reader import TdmsReader

from fdkeras.recordings import timing
from fdkeras.recordings.contents import Contents, Metadata, OnDisk, Series
from fdkeras.recordings.metadata import search, unit_name

_SECOND = np.timedelta64(1, "s")
_NO_TIME = np.datetime64("1904", "us")
_REMEDY = "Save each part in a file of its own."
_TIMING = ("wf_increment", "wf_start_time", "wf_start_offset")


class _Segments(TdmsReader):
    """Keeps each segment's timing. npTDMS's public interface gives only the last value of a property."""

    def __init__(self, file: Any) -> None:
        super().__init__(file)
        self.history: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)  # By channel and sample.
        self._counts: dict[str, int] = {}

    def _update_object_metadata(self, segment: Any, *arguments: Any) -> None:
        self._counts = {path: each.num_values for path, each in self.object_metadata.items()}
        super()._update_object_metadata(segment, *arguments)

    def _update_object_properties(self, properties: Any, *arguments: Any) -> None:
        for path, pairs in (properties or {}).items():
            if changes := {name: value for name, value in pairs if name in _TIMING}:
                self.history[path].setdefault(self._counts.get(path, 0), {}).update(changes)


def read_tdms(path: Path) -> Contents:
    with _quietly(), path.open("rb") as raw:
        file = TdmsFile.open(path)  # It closes with the last of its series.
        (segments := _Segments(raw)).read_metadata()
    # A logger that is stopped never writes its last segment's length, although all the data may be there.
    if any(
        each.read_length < each.expected_length for each in (file.file_status.channel_statuses or {}).values()
    ):
        raise ValueError("its last segment is incomplete")
    contents = Contents()
    for group in file.groups():
        channels = {each.name: each for each in group.channels() if len(each) and each.dtype.kind in "iufM"}
        settings = [f"{name}: {value}" for name, value in (file.properties | group.properties).items()]
        found = timing.of_columns(
            {name: _series(file, each) for name, each in channels.items()},
            {
                name: search(settings) | _waveform(each, segments.history[each.path])
                for name, each in channels.items()
            },
            {name: _unit(each) for name, each in channels.items()},
            table=False,
        )
        contents.add(found, f"{group.name}.")
    return contents


def _series(file: TdmsFile, channel: TdmsChannel) -> Series:
    if channel.dtype.kind == "M":
        return (channel[:] - np.datetime64(0, "s")) / _SECOND
    return OnDisk(len(channel), partial(_read, file, channel))


def _read(file: TdmsFile, channel: TdmsChannel, start: int, stop: int) -> np.ndarray:
    return channel.read_data(start, stop - start)


def _unit(channel: TdmsChannel) -> str:
    return (
        timing.CLOCK
        if channel.dtype.kind == "M"
        else unit_name(str(channel.properties.get("unit_string", "")))
    )


def _waveform(channel: TdmsChannel, history: dict[int, dict[str, Any]]) -> Metadata:
    """What the channel's own properties say."""
    facts, step = channel.properties, channel.properties.get("wf_increment", 0)
    axis = facts.get("wf_xunit_string") or ("Hz" if "freq" in str(facts.get("wf_xname")).lower() else "s")
    found = search([f"x unit: {axis}", f"dt: {step:.12e}"])
    if not found.rate:
        return found
    now: dict[str, Any] = {}
    starts: list[tuple[int, np.datetime64]] = []
    for count, changes in history.items():
        now |= changes
        if not np.isclose(now.get("wf_increment", step), step, 1e-6, 0):
            return Metadata(fault=f"the rate of {channel.name} changes between segments. {_REMEDY}")
        start = now["wf_start_time"].as_datetime64("us") if "wf_start_time" in now else _NO_TIME
        start += np.timedelta64(round(now.get("wf_start_offset", 0) / step / found.rate.hz * 1e6), "us")
        if starts and (start == starts[-1][1] or count == len(channel)):  # Writers repeat the first start.
            continue
        if starts:
            lapse_s, expected_s = (start - starts[-1][1]) / _SECOND, (count - starts[-1][0]) / found.rate.hz
            if not np.isclose(lapse_s, expected_s, 1e-4, 0.5 / found.rate.hz + 2e-6):
                return Metadata(fault=f"{channel.name} has a gap in time before sample {count}. {_REMEDY}")
        starts.append((count, start))
    first = starts[0][1].item().replace(tzinfo=UTC)
    return replace(found, start=first if first.year > 1970 else None)


@contextmanager
def _quietly() -> Iterator[None]:
    """npTDMS writes to standard error of what we then refuse or accept ourselves."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    loggers = [logging.getLogger(f"nptdms.{name}") for name in ("reader", "tdms_segment")]
    for logger in loggers:
        logger.addFilter(drop)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(drop)
