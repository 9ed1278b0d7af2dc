"""WAV, FLAC, OGG and MP3 files."""

import logging
import re
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import soundfile

from fdkeras.errors import ContentError
from fdkeras.recordings.contents import Contents, Metadata, OnDisk, Rate, Series
from fdkeras.recordings.metadata import moment_in
from fdkeras.recordings.spool import Spool

_UNKNOWN_LENGTHS = (0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)  # What streaming writers declare.
_NO_LENGTH = 2**63 - 1
_LOSSY = ("VORBIS", "OPUS", "MPEG")
_FRAMES_PER_BLOCK = 1 << 18

_log = logging.getLogger(__name__)


def read_audio(path: Path) -> Contents:
    @lru_cache(maxsize=1)  # The channels are asked for one by one.
    def frames(start: int, stop: int) -> np.ndarray:
        with path.open("rb") as file:
            return soundfile.read(file, start=start, stop=stop, dtype=exact, always_2d=True)[0]

    def read(channel: int, start: int, stop: int) -> np.ndarray:
        return frames(start, stop)[:, channel]

    with path.open("rb") as file, soundfile.SoundFile(file) as sound:
        if _is_cut_off(sound.extra_info, sound.frames):
            raise ValueError("it has fewer samples than its header says")
        if sound.frames == _NO_LENGTH:
            raise ContentError(
                "its header states no length, as when it was cut off or streamed. Convert it to WAV."
            )
        exact = "float64" if sound.subtype in ("DOUBLE", "PCM_32") else "float32"
        series: list[Series] = [OnDisk(sound.frames, partial(read, at)) for at in range(sound.channels)]
        if sound.subtype.startswith(_LOSSY):
            _log.warning(
                "%s is lossy audio, which lacks its top band and smears impacts. WAV or FLAC is better.", path
            )
            spool = Spool(sound.channels)  # A seek in such a file is not exact to the sample.
            while len(block := sound.read(_FRAMES_PER_BLOCK, "float32", always_2d=True)):
                spool.append(list(block.T))
            series = list(spool.series())
        facts = Metadata(Rate(sound.samplerate), start=moment_in(sound.date))
    channels = {str(at): each for at, each in enumerate(series)}
    return Contents(channels, dict.fromkeys(channels, facts))


def _is_cut_off(log: str, frames: int) -> bool:
    """libsndfile reads a cut-off WAV file without complaint, and tells only its log."""
    if rf64 := re.search(r"Data size : (\d+).*?Block Align +: (\d+)", log, re.DOTALL):
        return frames < int(rf64[1]) // int(rf64[2])
    riff = re.search(r"^data : (\d+) \(should be (\d+)\)", log, re.MULTILINE)
    return riff is not None and int(riff[2]) < int(riff[1]) not in _UNKNOWN_LENGTHS
