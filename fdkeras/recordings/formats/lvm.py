"""LabVIEW's measurement files: text tables in segments, each under a header of its own."""

import re
from pathlib import Path

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings.contents import Contents, Metadata, distinct
from fdkeras.recordings.formats import encoding_of
from fdkeras.recordings.formats.text import HEAD_BYTES, Table, blocks
from fdkeras.recordings.formats.text_layout import Layout
from fdkeras.recordings.metadata import moment_in, search, seconds_per, unit_name

type Header = dict[str, list[str]]

# It ends with the line of names.
_HEADER = re.compile(rb"(?s).{0,30000}?[\r\n]X_Value[^\r\n]*(\r\n?|\n)")
_REMEDY = "Save each in a file of its own."


def read_lvm(path: Path) -> Contents:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        if not (top := _HEADER.match(head)):
            raise ValueError("it has no line of names that begins with X_Value")
        encoding, separator = encoding_of(head), "," if b"Separator,Comma" in top[0] else "\t"

        def parsed(text: bytes) -> Header:
            rows = (line.split(separator) for line in text.decode(encoding, "replace").splitlines())
            return {key: values for key, *values in rows}

        headers, counts = [first := parsed(top[0])], [0]
        table = Table(_layout(first, separator), encoding)
        file.seek(top.end())
        rest = b""
        for block, last in blocks(file):
            text, start, rows = rest + block, 0, []
            while (at := text.find(b"Channels" + separator.encode(), start)) >= 0:
                rows.append(text[start:at].rstrip(b"\t\r\n,") + b"\n" if text[start:at].strip() else b"")
                counts[-1] += rows[-1].count(b"\n")
                if not (header := _HEADER.match(text, at)):
                    break
                headers.append(parsed(header[0]))
                counts.append(0)
                start = header.end()
            rest = text[at:] if at >= 0 else b""
            if at < 0:
                rows.append(text[start:])
                counts[-1] += 0 if last else rows[-1].count(b"\n")
            table.add(memoryview(b"".join(rows)), last=last)

    if any(header["X_Value"] != first["X_Value"] for header in headers):
        raise ContentError(f"its segments have different channels. {_REMEDY}")
    if len({step for header in headers for step in header.get("Delta_X", []) if step}) > 1:
        raise ContentError(f"its channels or segments have different rates. {_REMEDY}")
    lines = [f"{key}: {first[key][0]}" for key in ("X_Dimension", "Date", "Time") if first.get(key)]
    if 0 not in table.layout.kinds and first.get("Delta_X"):  # Times are more exact than the rounded step.
        lines.append(f"Delta_X: {first['Delta_X'][0]} {_time_unit(first)}")
    metadata = search(lines)
    if metadata.rate:
        _check_segments_join(headers, counts, metadata)
    return table.contents(metadata)


def _time_unit(header: Header) -> str:
    return header.get("X_Unit_Label", [""])[0] or "s"


def _layout(header: Header, separator: str) -> Layout:
    names = dict(enumerate(["X_Value", *header["X_Value"]]))
    unread = ("", "Comment", *["X_Value"] * (header.get("X_Columns", [""])[0] == "No"))
    names = {at: name for at, name in names.items() if name not in unread}
    labels = ["", *header.get("Y_Unit_Label", [])]
    return Layout(
        separator=separator,
        width=max(names) + 1,
        kinds=dict.fromkeys(names, "number"),
        decimal=header.get("Decimal_Separator", ["."])[0] or ".",
        names=distinct(name.replace("X_Value", f"time ({_time_unit(header)})") for name in names.values()),
        units=[unit_name(labels[at]) if at < len(labels) and names[at] != "X_Value" else "" for at in names],
    )


def _check_segments_join(headers: list[Header], counts: list[int], metadata: Metadata) -> None:
    """Each segment starts at its date and time plus its X0, which should be where the one before ended."""
    if len(headers) < 2 or not (rate := metadata.rate):
        return
    moments = [moment_in(f"{each['Date'][0]} {each['Time'][0]}") for each in headers]
    starts_s = [
        ((moment - moments[0]).total_seconds() if moment and moments[0] else 0)
        + float(each["X0"][0].replace(",", ".")) * (seconds_per(_time_unit(each)) or 1)
        for moment, each in zip(moments, headers, strict=True)
    ]
    for number, (lapse_s, count) in enumerate(zip(np.diff(starts_s), counts, strict=False), start=1):
        if not np.isclose(lapse_s, count / rate.hz, rtol=rate.tolerance, atol=0.5 / rate.hz):
            raise ContentError(f"there is a gap in time after segment {number}. {_REMEDY}")
