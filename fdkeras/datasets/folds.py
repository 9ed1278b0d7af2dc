"""Divides windows into folds that leak no more than a split does, so that each can be held out in turn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fdkeras.datasets.splits import kinds_to_try, units
from fdkeras.datasets.windows import Windows

FOLDS = 4


@dataclass(frozen=True)
class Folds:
    """Each window's fold, or -1 if its class has nothing to spare, and each other class's kind of split."""

    windows: Windows
    numbers: np.ndarray
    kinds: dict[str, str]

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields the positions of the windows to fit on, and of those held out."""
        windows, labels = self.windows, _labels(self.windows)
        by_time = np.array([self.kinds.get(label) == "time" for label in labels])
        touching = (np.diff(windows.owners) == 0) & (np.diff(windows.starts) < 2 * windows.length)
        for number in np.unique(self.numbers[self.numbers >= 0]):
            held = self.numbers == number
            gap = by_time & ~held & (np.r_[held[1:] & touching, False] | np.r_[False, held[:-1] & touching])
            # A class of two or three windows can't afford the gap. No sample is shared even so.
            gap &= np.isin(labels, labels[~held & ~gap])
            yield np.flatnonzero(~held & ~gap), np.flatnonzero(held)


def make_folds(windows: Windows, kind: str = "auto", seed: int = 0) -> Folds:
    """Gives each class the strongest kind that it supports. `windows` must be in order, and not overlap."""
    rng, labels = np.random.default_rng(seed), _labels(windows)
    numbers, kinds = np.full(len(windows), -1), dict[str, str]()
    for each in kinds_to_try(kind):
        open_ = np.flatnonzero(numbers < 0)
        if not len(open_):
            break
        if each in ("time", "random"):
            tried = _in_blocks(windows[open_], labels[open_], rng if each == "random" else None)
        else:
            tried = _by_unit(windows[open_], each, rng)
        for label in np.unique(labels[open_]):
            own = labels[open_] == label
            if tried[own].min() >= 0 and len(set(tried[own])) > 1:
                numbers[open_[own]], kinds[str(label)] = tried[own], each
    return Folds(windows, numbers, dict(sorted(kinds.items())))


def _labels(windows: Windows) -> np.ndarray:
    return np.array([segment.label for segment in windows.segments], object)[windows.owners]


def _by_unit(windows: Windows, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Puts each unit, in random order, into the fold that so far has least of its classes."""
    position = {windows.segments[at]: at for at in np.unique(windows.owners)}
    found = units(list(position), kind)
    counts = {segment.label: np.zeros(FOLDS) for segment in position}
    numbers = np.full(len(windows.segments), -1)
    for unit in (found[at] for at in rng.permutation(len(found))):
        labels = {segment.label for segment in unit}
        number = int(np.argmin(sum(counts[label] for label in labels) + 1e-6 * sum(counts.values())))
        for label in labels:
            counts[label][number] += 1
        for segment in unit:  # A recording of unknown group could belong to any.
            numbers[position[segment]] = -1 if getattr(segment.recording, kind, "") is None else number
    return numbers[windows.owners]


def _in_blocks(windows: Windows, labels: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
    """Contiguous blocks of each class's time or, with `rng`, random clips. Copies go by their starts."""
    numbers = np.empty(len(windows), int)
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        keys = [(windows.segments[windows.owners[at]].recording.digest, windows.starts[at]) for at in own]
        places = sorted(set(keys) if rng else {("", start) for _, start in keys})
        order = rng.permutation(len(places)) if rng else np.arange(len(places))
        number_of = dict(zip(places, order * FOLDS // len(places), strict=True))
        numbers[own] = [number_of[key if rng else ("", key[1])] for key in keys]
    return numbers
