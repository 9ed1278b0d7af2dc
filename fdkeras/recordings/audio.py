"""WAV and FLAC files."""

import re
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import soundfile

from fdkeras.recordings.contents import Contents, OnDisk

_UNKNOWN_LENGTHS = (0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)  # What streaming writers declare.


def read_audio(path: Path) -> Contents:
    with path.open("rb") as file:
        info = soundfile.info(file)
    if _is_cut_off(info.extra_info, info.frames):
        raise ValueError("it has fewer samples than its header says")
    exact = "float64" if info.subtype in ("DOUBLE", "PCM_32") else "float32"

    @lru_cache(maxsize=1)  # The channels are asked for one by one.
    def frames(start: int, stop: int) -> np.ndarray:
        with path.open("rb") as file:
            return soundfile.read(file, start=start, stop=stop, dtype=exact, always_2d=True)[0]

    def read(channel: int, start: int, stop: int) -> np.ndarray:
        return frames(start, stop)[:, channel]

    return Contents.at_one_rate(
        {str(at): OnDisk(info.frames, partial(read, at)) for at in range(info.channels)}, info.samplerate
    )


def _is_cut_off(log: str, frames: int) -> bool:
    """libsndfile reads a cut-off WAV file without complaint, and tells only its log."""
    if rf64 := re.search(r"Data size : (\d+).*?Block Align +: (\d+)", log, re.DOTALL):
        return frames < int(rf64[1]) // int(rf64[2])
    riff = re.search(r"^data : (\d+) \(should be (\d+)\)", log, re.MULTILINE)
    return riff is not None and int(riff[2]) < int(riff[1]) not in _UNKNOWN_LENGTHS
