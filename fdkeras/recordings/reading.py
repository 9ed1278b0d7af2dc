"""The door through which every file and array becomes a `Recording`."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fdkeras.errors import BadSignalError, FdkerasError, check_positive
from fdkeras.recordings.channels import ChannelChoice, choose_channels
from fdkeras.recordings.checks import check_series, is_clipped
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.mat import read_mat
from fdkeras.recordings.npy import read_npy
from fdkeras.recordings.recording import Recording
from fdkeras.recordings.text import read_text
from fdkeras.recordings.wav import read_wav

READERS: dict[str, Callable[[Path], Contents]] = {
    ".wav": read_wav,
    ".mat": read_mat,
    ".csv": read_text,
    ".npy": read_npy,
}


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


def read_recording(
    entry: Entry,
    *,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    trained_on: Sequence[str] = (),
) -> Recording:
    """Reads and checks a recording. The keywords fill what the entry and the file leave open."""
    check_positive(sample_rate_hz=sample_rate_hz, rpm=rpm)
    contents = read_contents(entry)
    choice = channel if entry.channel is None else entry.channel
    chosen = choose_channels(contents, entry.path, choice, trained_on=trained_on)
    if len({len(series) for series in chosen.values()}) > 1:
        raise FdkerasError(f"{entry.path}: {', '.join(chosen)} differ in length. Choose with --channel.")
    digest = hashlib.sha256()
    for name, series in chosen.items():
        check_series(series, entry.path, name)
        digest.update(np.ascontiguousarray(series, dtype="<f4").data)
    # The mean goes before the cast, so that a large offset costs no precision.
    centred = [(series - series.mean(dtype=np.float64)).astype(np.float32) for series in chosen.values()]
    return Recording(
        name=entry.path,
        samples=np.stack(centred, axis=1),
        sample_rate_hz=sample_rate_of(entry, contents, sample_rate_hz),
        channels=tuple(chosen),
        digest=digest.hexdigest(),
        clipped=any(map(is_clipped, chosen.values())),
        label=entry.label,
        rpm=entry.rpm or rpm,
        group=entry.group,
        condition=entry.condition,
    )


def read_contents(entry: Entry) -> Contents:
    path = Path(entry.path)
    if entry.contents is None and not path.is_file():
        raise BadSignalError(entry.path, "there is no such file. Check the path.")
    if entry.contents is None and path.suffix.lower() not in READERS:
        raise BadSignalError(entry.path, f"its type is unknown. Save it as one of: {', '.join(READERS)}.")
    try:
        contents = entry.contents() if entry.contents else READERS[path.suffix.lower()](path)
    except Exception as error:  # Each library has errors of its own for a damaged file.
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise BadSignalError(
            entry.path, f"it can't be read ({cause}). If it is truncated or damaged, copy or save it again."
        ) from error
    if not any(map(len, contents.channels.values())):
        raise BadSignalError(entry.path, "it is empty, or too short to be a signal. Record it again.")
    return contents


def sample_rate_of(entry: Entry, contents: Contents, fallback_hz: float | None) -> float:
    stored, listed = contents.sample_rate_hz, entry.sample_rate_hz
    if stored and listed and not math.isclose(stored, listed, rel_tol=1e-4):
        raise FdkerasError(
            f"{entry.path}: the file says {stored:g} Hz and the manifest {listed:g} Hz. Correct one of them."
        )
    if rate := stored or listed or fallback_hz:
        return float(rate)
    raise FdkerasError(
        f"{entry.path}: the file doesn't state its sample rate. "
        "Pass --sample_rate_hz, or add a sample_rate_hz column to the manifest."
    )
