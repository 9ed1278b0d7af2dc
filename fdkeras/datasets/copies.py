"""Finds the stretches that recordings share, even when one was scaled, cut or saved again.

A landmark is a sample that is the largest of those around it. Gain, offset, cuts and rounding leave most
landmarks where they were, so the distances from one to the next few make a key that a copy has too. A few
samples after it then confirm the match. Keys are looked up in a sorted table, and no pair of recordings is
ever compared as a whole.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import fft, ndimage
from scipy.cluster.hierarchy import DisjointSet

from fdkeras.errors import FdkerasError, some_of
from fdkeras.recordings.recording import Recording

# Saved runs depend on these three.
_REACH, _GAPS = 24, 4  # A landmark is the largest within so many samples, and its key has so many distances.
_EXCERPT = np.arange(1, 33) * 5

_MIN_SPACING, _MIN_PER_RECORDING, _USUAL_TOTAL = 384, 16, 1 << 15
_NEIGHBOURS = 512
_TOLERANCE = 0.15  # Of the least mismatch that another recording of the same machine would have.
_MAX_PER_KEY = 16
_SEGMENT = 2048
_SHIFTS = (0, -0.4, -0.2, 0.2, 0.4)
LANDMARK = np.dtype(
    [
        *(("key", "<u4"), ("digest", "S16"), ("position", "<i4"), ("length", "<i4"), ("spacing", "<i4")),
        *(("tolerance", "<f4"), ("excerpt", "<f2", len(_EXCERPT))),
    ]
)

Span = tuple[int, int]
_FOUND: WeakKeyDictionary[Recording, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overlap:
    """A recording's samples in `span` are those of another, where they lie `offset` later."""

    digest: str
    span: Span
    offset: int


class Fingerprints:
    """Some landmarks from all along each of many recordings, by the first characters of their digests."""

    def __init__(self, landmarks: np.ndarray | None = None) -> None:
        landmarks = np.empty(0, LANDMARK) if landmarks is None else landmarks
        self.landmarks = landmarks[np.argsort(landmarks["key"], kind="stable")]
        self._keys = np.ascontiguousarray(self.landmarks["key"])

    @classmethod
    def of(cls, recordings: Sequence[Recording]) -> Self:
        spacing = max(_MIN_SPACING, sum(len(each.samples) for each in recordings) // _USUAL_TOTAL)
        return cls(np.concatenate([_chosen_landmarks(each, spacing) for each in recordings]))

    def __add__(self, other: Self) -> Self:
        return type(self)(np.concatenate([self.landmarks, other.landmarks]))

    def only(self, digests: Sequence[str]) -> Self:
        return type(self)(
            self.landmarks[np.isin(self.landmarks["digest"], [short(d).encode() for d in digests])]
        )

    def overlaps(self, recording: Recording) -> Iterator[Overlap]:
        """What it shares with each of the others, wherever two landmarks or more agree."""
        matches, slope = defaultdict(list), _slope(recording)
        # Once resampled, a cut copy's samples can lie between those of its original.
        for shift in _SHIFTS if recording.resampled_from_hz else _SHIFTS[:1]:
            taps = np.arange(-8, 9) - shift
            shifted = ndimage.correlate1d(slope, np.sinc(taps) * np.sinc(taps / 9)) if shift else slope
            landmarks = _landmarks(shifted) if shift else _landmarks_of(recording)
            for position, (owner, theirs, length, spacing) in self._matches(shifted, *landmarks):
                if owner.decode() != short(recording.digest):
                    matches[owner.decode(), theirs - position, length, spacing].append(position)
        for (digest, offset, length, spacing), found in matches.items():
            if (
                len(set(found)) > 1
            ):  # Not every landmark survives, so the stretch goes on past those that did.
                start = max(0, -offset, min(found) - 8 * spacing)
                stop = min(len(recording.samples), length - offset, max(found) + 8 * spacing)
                yield Overlap(digest, (start, stop), offset)

    def _matches(
        self, slope: np.ndarray, positions: np.ndarray, keys: np.ndarray
    ) -> Iterator[tuple[int, tuple[bytes, int, int, int]]]:
        first, after = (np.searchsorted(self._keys, keys, side) for side in ("left", "right"))
        counts = np.minimum(after - first, _MAX_PER_KEY)
        positions = np.repeat(positions, counts)
        within = np.arange(len(positions)) - np.repeat(np.cumsum(counts) - counts, counts)
        known = self.landmarks[np.repeat(first, counts) + within]
        alike = np.sum(_excerpts(slope, positions) * _unit(known["excerpt"].astype(np.float64)), axis=1)
        agree = 1 - alike**2 < known["tolerance"]
        facts = known[agree][["digest", "position", "length", "spacing"]]
        return zip(positions[agree].tolist(), facts.tolist(), strict=True)


def short(digest: str) -> str:
    return digest[: LANDMARK["digest"].itemsize]


def without(span: Span, removed: Sequence[Span]) -> list[Span]:
    """What is left of a span."""
    (start, stop), left = span, []
    for low, high in [*sorted(removed), (stop, stop)]:
        if start < min(low, stop):
            left.append((start, min(low, stop)))
        start = max(start, high)
    return left


def without_copies(recordings: Sequence[Recording]) -> tuple[list[Recording], list[tuple[str, str]]]:
    """Each recording less what a longer one of its class also has, and the names of each such pair.

    One is left out if less than a second remains. Those that shared samples get one `source`.
    """
    first_with: dict[str, Recording] = {}
    for recording in recordings:
        if (twin := first_with.setdefault(short(recording.digest), recording)).label != recording.label:
            raise FdkerasError(
                f"{twin.name} and {recording.name} hold the same samples, with different labels. "
                "Remove the wrong one."
            )
    repeats = {each: twin for each in recordings if (twin := first_with[short(each.digest)]) is not each}
    fingerprints, together = Fingerprints.of(list(first_with.values())), DisjointSet(first_with.values())
    shared: dict[Recording, list[tuple[Recording, Span, int]]] = defaultdict(list)
    for recording in first_with.values():
        for overlap in fingerprints.overlaps(recording):
            other, (start, stop), offset = first_with[overlap.digest], overlap.span, overlap.offset
            together.merge(recording, other)
            shared[recording].append((other, (start, stop), offset))
            shared[other].append((recording, (start + offset, stop + offset), -offset))

    kept: dict[Recording, Span] = {}
    for recording in sorted(first_with.values(), key=lambda each: -len(each.samples)):
        taken = []
        for other, (start, stop), offset in shared[recording]:
            if other in kept and other.label == recording.label:
                start, stop = max(start, kept[other][0] - offset), min(stop, kept[other][1] - offset)
                if start < stop:
                    taken.append((start, stop))
                    repeats.setdefault(recording, other)
        left = without((0, len(recording.samples)), taken)
        start, stop = max(left, key=lambda span: span[1] - span[0], default=(0, 0))
        if not taken or stop - start >= recording.sample_rate_hz:
            kept[recording] = start, stop

    if pairs := [(copy.name, original.name) for copy, original in repeats.items()]:
        named = some_of([f"{copy} repeats {original}" for copy, original in pairs], 3)
        _log.warning("Samples that two recordings share count once: %s.", named)
    # A class that is all clips of one recording can only be split by clip. They no longer share a sample.
    sources = Counter(label for label, _ in {(each.label, together[each]) for each in kept})
    labels = Counter(source for _, source in {(each.label, together[each]) for each in kept})
    remainders = []
    for recording in filter(kept.__contains__, recordings):
        source = together[recording]
        tied = together.subset_size(source) > 1 and (sources[recording.label] > 1 or labels[source] > 1)
        remainder = recording.part(*kept[recording]) if recording in repeats else recording
        remainders.append(replace(remainder, copy_of=source.digest) if tied else remainder)
    return remainders, pairs


def _slope(recording: Recording) -> np.ndarray:
    """That of the first channel. It has no offset or drift."""
    return recording.samples[2:, 0] - recording.samples[:-2, 0]


def _landmarks_of(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Training asks three times."""
    if recording not in _FOUND:
        _FOUND[recording] = _landmarks(_slope(recording))
    return _FOUND[recording]


def _landmarks(slope: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Their positions and keys."""
    size = np.abs(slope)
    positions = np.flatnonzero((size == ndimage.maximum_filter1d(size, 2 * _REACH + 1)) & (size > 0))
    positions = positions[np.diff(positions, prepend=-_REACH - 1) > _REACH]  # Rounding makes ties.
    gaps, positions = np.diff(positions) % 256, positions[:-_GAPS]
    keys = sum(gaps[at : at + len(positions)] << (8 * at) for at in range(_GAPS))
    whole = positions + _EXCERPT[-1] < len(slope)
    return positions[whole], np.asarray(keys, np.uint32)[whole]


def _chosen_landmarks(recording: Recording, spacing: int) -> np.ndarray:
    """A steady machine repeats itself, so a match must be far closer than any within the recording."""
    slope, (positions, keys) = _slope(recording), _landmarks_of(recording)
    spacing = max(1, min(spacing, len(slope) // _MIN_PER_RECORDING))
    chosen = np.unique(positions // spacing, return_index=True)[1]
    found = np.empty(len(chosen), LANDMARK)
    if len(positions) < 2:
        return found[:0]
    found["key"], found["position"], found["spacing"] = keys[chosen], positions[chosen], spacing
    found["digest"], found["length"] = short(recording.digest), len(recording.samples)
    found["excerpt"] = excerpts = _excerpts(slope, positions[chosen])
    others = positions[np.arange(0, len(positions), -(-len(positions) // _NEIGHBOURS))]
    alike = (excerpts @ _excerpts(slope, others).T) ** 2 * (positions[chosen, None] != others)
    found["tolerance"] = _TOLERANCE * np.minimum(1 - alike.max(axis=1), _share_of_noise(slope))
    return found[found["tolerance"] > 1e-6]  # Below that, the signal is periodic and says nothing.


def _share_of_noise(signal: np.ndarray) -> float:
    """The share of the power that is not in steady tones, which separate recordings can have in common."""
    size = min(_SEGMENT, len(signal))
    segments = signal[: len(signal) // size * size].reshape(-1, size)
    segments = segments[:: -(-len(segments) // 16)].astype(np.float64)
    power = np.mean(np.abs(fft.rfft(segments * np.blackman(size))) ** 2, axis=0)
    return min(1, 2 * ndimage.median_filter(power, 31).sum() / (power.sum() + 1e-300))


def _excerpts(slope: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return _unit(slope[positions[:, None] + _EXCERPT].astype(np.float64))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)
