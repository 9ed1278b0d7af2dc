"""WAV files."""

import re
from pathlib import Path

import soundfile

from fdkeras.recordings.contents import Contents

_UNKNOWN_LENGTH = 0x7FFFF000  # Streaming writers declare at least this many bytes.


def read_wav(path: Path) -> Contents:
    with soundfile.SoundFile(path) as file:
        # libsndfile reads a cut-off file without complaint, and tells only its log.
        cut = re.search(r"^data : (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE)
        if cut and int(cut[2]) < int(cut[1]) < _UNKNOWN_LENGTH:
            raise ValueError(f"it is truncated: {cut[2]} of {cut[1]} bytes of samples are there")
        exact = "float64" if file.subtype in ("DOUBLE", "PCM_32") else "float32"
        samples = file.read(dtype=exact, always_2d=True)
        return Contents({str(number): series for number, series in enumerate(samples.T)}, file.samplerate)
