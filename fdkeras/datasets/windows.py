"""Stretches of recordings, and windows in them. A window is a position until it is cut."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fdkeras.recordings.checks import flat_windows
from fdkeras.recordings.recording import Recording

WINDOWS_PER_CLASS = 50  # No cap on the windows that a model learns from cuts a class below this.


@dataclass(frozen=True)
class Segment:
    """The samples from `start` up to `stop`. A protocol can fix how many `windows` are spread over them."""

    recording: Recording
    start: int
    stop: int
    windows: int | None = None

    @classmethod
    def whole(cls, recording: Recording) -> Self:
        return cls(recording, 0, len(recording.samples))

    @property
    def label(self) -> str:
        return str(self.recording.label)

    @property
    def length(self) -> int:
        return self.stop - self.start

    def starts(self, window: int) -> np.ndarray:
        if self.windows is None:
            return np.arange(self.start, self.stop - window + 1, window)
        return np.linspace(self.start, self.stop - window, self.windows).astype(np.int64)

    def clips(self, window: int) -> list[Segment]:
        """Each of its windows as a segment of its own."""
        return [Segment(self.recording, at, at + window) for at in self.starts(window).tolist()]


@dataclass(frozen=True)
class Windows:
    """Windows of `length` samples: each is a number in `segments` and a start in that one's recording."""

    segments: Sequence[Segment]
    length: int
    owners: np.ndarray
    starts: np.ndarray

    @classmethod
    def tile(cls, segments: Sequence[Segment], length: int) -> Self:
        """Windows end to end, or as many as a segment asks for."""
        starts = [segment.starts(length) for segment in segments]
        owners = np.repeat(np.arange(len(segments)), [len(each) for each in starts])
        return cls(segments, length, owners, np.concatenate(starts))

    @classmethod
    def draw(cls, segments: Sequence[Segment], length: int, count: int, rng: np.random.Generator) -> Self:
        """Windows at random offsets, with every class as likely as any other."""
        class_length: Counter[str] = Counter()
        for segment in segments:
            class_length[segment.label] += segment.length
        shares = [segment.length / class_length[segment.label] / len(class_length) for segment in segments]
        owners = rng.choice(len(segments), count, p=shares)
        first, last = np.array([(segment.start, segment.stop - length) for segment in segments])[owners].T
        return cls(segments, length, owners, rng.integers(first, last, count, endpoint=True))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: np.ndarray | slice) -> Windows:
        return Windows(self.segments, self.length, self.owners[which], self.starts[which])

    def distinct(self) -> Windows:
        return self[np.unique([self.owners, self.starts], axis=1, return_index=True)[1]]

    def at_most(self, count: int) -> Windows:
        return self[_evenly(len(self), count)]

    def by_class_at_most(self, count: int) -> Windows:
        """Thins out each class that has more than its equal share of `count`."""
        return self[self.spread_by_class(count, WINDOWS_PER_CLASS)]

    def spread_by_class(self, count: int, per_class: int = 8) -> np.ndarray:
        """The positions of each class's equal share of `count`, which is at least `per_class`."""
        labels = sorted({segment.label for segment in self.segments})
        classes, share = self.classes(labels), max(per_class, count // len(labels))
        positions = (np.flatnonzero(classes == at) for at in range(len(labels)))
        kept = [each[_evenly(len(each), share)] for each in positions]
        return np.sort(np.concatenate(kept))

    def live(self) -> Windows:
        """Leaves out the windows in which a sensor gave nothing, which say nothing of their class."""
        ranges = np.array([np.ptp(self[at : at + 1].cut()[0], axis=0) for at in range(len(self))])
        widest = np.zeros((len(self.segments), ranges.shape[1]))
        np.maximum.at(widest, self.owners, ranges)
        flat = flat_windows(ranges, widest[self.owners])
        return self if flat.all() else self[~flat]

    def classes(self, labels: Sequence[str]) -> np.ndarray:
        """Each window's position in `labels`."""
        return np.array([labels.index(segment.label) for segment in self.segments], np.int32)[self.owners]

    def cut(self) -> np.ndarray:
        """The samples, of shape (windows, length, channels)."""
        pairs = zip(self.owners, self.starts, strict=True)
        return np.stack(
            [self.segments[owner].recording.samples[at : at + self.length] for owner, at in pairs]
        )

    def rpm(self) -> np.ndarray:
        """Each window's shaft speed, or NaN."""
        return np.array([self.segments[owner].recording.rpm for owner in self.owners], np.float32)


def _evenly(length: int, most: int) -> np.ndarray:
    """At most that many positions, spread evenly from the first to the last."""
    return np.linspace(0, length - 1, min(most, length)).astype(np.int64)
