"""The files of measuring systems: NI TDMS, Universal File Format 58 and 58b, and LabVIEW LVM."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import lvm_read
import numpy as np
import pandas as pd
import pyuff
from nptdms import TdmsFile

from fdkeras.errors import ContentError
from fdkeras.recordings import timing
from fdkeras.recordings.contents import Contents, OnDisk, Series, distinct, spectrum

_UFF_FUNCTION, _UFF_TIME_RESPONSE, _UFF_GENERAL, _UFF_HERTZ = 58, 1, 0, 18


def read_tdms(path: Path) -> Contents:
    file = TdmsFile.open(path)  # It closes with the last of its series.
    if file.file_status.incomplete_final_segment:
        raise ValueError("its last segment is incomplete")
    columns: dict[str, Series] = {}
    rates_hz, faults = {}, {}
    for channel in (channel for group in file.groups() for channel in group.channels()):
        name, facts = f"{channel.group_name}.{channel.name}", channel.properties
        if len(channel) and channel.dtype.kind == "M":
            columns[f"{channel.group_name}.time (s)"] = (channel[:] - channel[0]) / np.timedelta64(1, "s")
        elif len(channel) and channel.dtype.kind in "iuf":
            columns[name] = OnDisk(
                len(channel), partial(_read_channel, file, channel.group_name, channel.name)
            )
            if facts.get("wf_xunit_string") == "Hz" or str(facts.get("wf_xname")).lower().startswith("freq"):
                faults[name] = spectrum(f"{name} runs over frequency")
            elif 0 < facts.get("wf_increment", 1) != 1:  # LabVIEW writes 1 where it was given no timing.
                rates_hz[name] = timing.tidy_rate(1 / facts["wf_increment"])
    contents = timing.of_columns(columns)
    return replace(contents, rates_hz=contents.rates_hz | rates_hz, faults=contents.faults | faults)


def _read_channel(file: TdmsFile, group: str, name: str, start: int, stop: int) -> np.ndarray:
    return file[group][name].read_data(start, stop - start)


def read_uff(path: Path) -> Contents:
    file = pyuff.UFF(str(path))
    functions = [
        file.read_datasets(int(at))
        for at in np.flatnonzero(np.equal(file.get_dataset_types(), _UFF_FUNCTION))
    ]
    with path.open("rb") as raw:  # pyuff passes over a last data set that has no closing line.
        raw.seek(max(0, path.stat().st_size - 200))
        if not raw.read().rstrip().endswith(b"    -1"):
            raise ValueError("its last data set is not closed")
    contents = Contents({})
    names = distinct([f"{each['id1']}".strip() for each in functions])
    for name, each in zip(names, functions, strict=True):
        contents.channels[name] = each["data"].real
        over_hertz = each["abscissa_spec_data_type"] == _UFF_HERTZ or each["abscissa_axis_units_lab"] == "Hz"
        if (
            over_hertz
            or np.iscomplexobj(each["data"])
            or each["func_type"] not in (_UFF_GENERAL, _UFF_TIME_RESPONSE)
        ):
            contents.faults[name] = spectrum(f"{name} is of function type {each['func_type']}")
        elif len(each["data"]) != each["num_pts"]:
            contents.faults[name] = (
                f"{name} has {len(each['data'])} of its {each['num_pts']} samples. Save it again."
            )
        elif each["abscissa_spacing"]:
            contents.rates_hz[name] = timing.tidy_rate(1 / each["abscissa_inc"])
        else:
            timed = timing.of_columns({"time (s)": each["x"], name: each["data"]})
            contents.rates_hz.update(timed.rates_hz)
            contents.faults.update(timed.faults)
    return contents


def read_lvm(path: Path) -> Contents:
    # lvm_read.read would load a pickle that lies beside the file, whatever it is told.
    found = lvm_read.read_str(path.read_text(encoding="utf-8", errors="ignore"))
    segments = [found[at] for at in range(found["Segments"])]
    first = segments[0]
    if any(dimension.lower().startswith("freq") for dimension in first.get("X_Dimension", [])):
        raise ContentError(spectrum("its X dimension is frequency"))
    if any(segment["Channel names"] != first["Channel names"] for segment in segments):
        raise ContentError("its segments have different channels. Save each in a file of its own.")
    steps_s = {step for segment in segments for step in segment.get("Delta_X", []) if 0 < step != 1}
    if len(steps_s) > 1:
        raise ContentError("its channels or segments have different rates. Save each in a file of its own.")
    names = [name for name in first["Channel names"] if name != "Comment"]
    table = np.concatenate([segment["data"][:, : len(names)] for segment in segments])
    columns = dict(
        zip(distinct([name.replace("X_Value", "time (s)") for name in names]), table.T, strict=True)
    )
    if "X_Value" in names:  # The times are then more exact than the header's rounded step.
        return timing.of_columns(columns)
    if steps_s and len(segments) > 1:
        _check_segments_join(segments, *steps_s)
    return timing.of_columns(columns, stated_hz=timing.tidy_rate(1 / min(steps_s)) if steps_s else None)


def _check_segments_join(segments: list[dict[str, Any]], step_s: float) -> None:
    """Each segment starts at its date and time plus its X0, which should be where the one before ended."""
    starts_s = [
        pd.Timestamp(f"{each['Date'][0]} {each['Time'][0].replace(',', '.')[:15]}").timestamp()
        + each["X0"][0]
        for each in segments
    ]
    for number, (lapse_s, segment) in enumerate(zip(np.diff(starts_s), segments, strict=False), start=1):
        if not np.isclose(lapse_s, len(segment["data"]) * step_s, rtol=1e-3, atol=step_s / 2):
            raise ContentError(
                f"there is a gap in time after segment {number}. Save each in a file of its own."
            )
