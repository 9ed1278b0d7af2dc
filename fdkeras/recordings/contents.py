"""What a reader finds in a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings import limits


@dataclass(frozen=True)
class OnDisk:
    """A series that stays in its file. Slicing it reads that part."""

    length: int
    read: Callable[[int, int], np.ndarray]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> np.ndarray:
        start, stop, _ = part.indices(self.length)
        return self.read(start, stop)


Series = np.ndarray | OnDisk


@dataclass(frozen=True)
class Contents:
    """A file's series by name, and the rates of those for which it states one.

    A series without a name of its own goes by its number, from 0. `axes` are times and counters, which
    can't be the signal. `faults` says why a series can't be used, should it be chosen.
    """

    channels: dict[str, Series]
    rates_hz: dict[str, float] = field(default_factory=dict)
    axes: frozenset[str] = frozenset()
    faults: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_array(cls, array: np.ndarray, sample_rate_hz: float | None = None) -> Self:
        """Every column is a signal."""
        return cls.at_one_rate(
            {str(number): series for number, series in enumerate(series_of(array))}, sample_rate_hz
        )

    @classmethod
    def at_one_rate(cls, channels: dict[str, Series], sample_rate_hz: float | None) -> Self:
        return cls(channels, dict.fromkeys(channels, sample_rate_hz) if sample_rate_hz else {})


def series_of(array: np.ndarray) -> list[np.ndarray]:
    """Splits a vector or a matrix into series. Time is the longer axis."""
    if array.dtype.kind == "c":
        raise ContentError(spectrum("its values are complex"))
    if array.dtype.kind not in "iuf":
        raise ContentError(f"it holds {array.dtype} values, not real numbers. Save the samples as numbers.")
    matrix = np.atleast_2d(array.squeeze())
    if matrix.ndim > 2:
        raise ContentError(f"its shape is {array.shape}. Save it as (samples,) or (samples, channels).")
    limits.check_channels(min(matrix.shape))
    return list(matrix.T if matrix.shape[0] > matrix.shape[1] else matrix) if matrix.size else []


def spectrum(sign: str) -> str:
    return f"it is a spectrum, not a time signal: {sign}. Export the time waveform."


def distinct(names: list[str]) -> list[str]:
    """Names that repeat get their number after them."""
    return [name if names.count(name) == 1 else f"{name}.{at}" for at, name in enumerate(names)]
