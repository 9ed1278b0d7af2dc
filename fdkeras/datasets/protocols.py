"""What the papers' experiments do to their data: fixed halves, added noise and thinned classes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.errors import for_all
from fdkeras.recordings.checks import check_length
from fdkeras.recordings.recording import Recording


def halves(recordings: list[Recording], *, window: int, windows: int, test_overlap: bool = True) -> Split:
    """The LiteFormer paper's split: so many `windows` from each half, the first half for training.

    The paper lets them overlap. Without `test_overlap`, the test has no more than a half holds end to end.
    """
    for_all(recordings, lambda recording: check_length(recording, 2 * window))
    train, test = [], []
    for recording in recordings:
        middle, end = len(recording.samples) // 2, len(recording.samples)
        train.append(Segment(recording, 0, middle, windows))
        count = windows if test_overlap else min(windows, (end - middle) // window)
        test.append(Segment(recording, middle, end, count))
    return Split(train=train, test=test, kinds={str(recording.label): "halves" for recording in recordings})


def with_noise(
    segments: list[Segment], *, window: int, snr_db: float, rng: np.random.Generator
) -> list[Segment]:
    """Each segment's windows end to end, each with its own white noise, `snr_db` below its own power."""
    noisy = []
    for segment in segments:
        clean, source = Windows.tile([segment], window).cut(), segment.recording
        level = clean.std(axis=1, keepdims=True) * 10 ** (-snr_db / 20)
        samples = np.concatenate(clean + level * rng.standard_normal(clean.shape, np.float32))
        digest = f"{source.digest} from {segment.start} at {snr_db:g} dB"
        noisy.append(Segment.whole(replace(source, samples=samples, digest=digest)))
    return noisy


def thinned(
    segments: list[Segment], *, window: int, shares: Mapping[str, float], rng: np.random.Generator
) -> list[Segment]:
    """Keeps a random share of each class's windows, and at least one. Classes not named stay whole."""
    kept = []
    for label in sorted({segment.label for segment in segments}):
        clips = [clip for segment in segments if segment.label == label for clip in segment.clips(window)]
        count = max(1, round(shares.get(label, 1) * len(clips)))
        kept += [clips[at] for at in sorted(rng.choice(len(clips), count, replace=False))]
    return kept
