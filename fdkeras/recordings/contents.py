"""What a reader finds in a file."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np

from fdkeras.errors import ContentError
from fdkeras.recordings import limits

SAME_RATE = 1e-3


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


type Series = np.ndarray | OnDisk


@dataclass(frozen=True)
class Rate:
    """A sample rate as a file gives it.

    Attributes:
        tolerance: The share by which the true rate may differ, for all that the file's digits tell.
        doubt: Why `hz` can't be used unless the user gives a rate that agrees.
        inferred: Whether it comes from a column that only looks like time.
    """

    hz: float
    tolerance: float = SAME_RATE
    doubt: str = ""
    inferred: bool = False

    def agrees(self, hz: float) -> bool:
        return math.isclose(self.hz, hz, rel_tol=self.tolerance)


@dataclass(frozen=True)
class Metadata:
    """What a file says of a series. `fault` is why it can't be used, should it be chosen."""

    rate: Rate | None = None
    unit: str = ""
    start: datetime | None = None
    axis_unit: str = ""
    fault: str = ""

    def __or__(self, other: Self) -> Self:
        """This, with whatever the other says in its place."""
        return replace(self, **{name: value for name, value in vars(other).items() if value})


@dataclass
class Contents:
    """A file's series by name. One without a name of its own goes by its number, from 0.

    `axes` are times, counters and whatever else only rises, which can't be the signal.
    """

    channels: dict[str, Series] = field(default_factory=dict)
    metadata: dict[str, Metadata] = field(default_factory=dict)
    axes: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.metadata = dict.fromkeys(self.channels, Metadata()) | self.metadata

    @classmethod
    def of_array(cls, array: np.ndarray, sample_rate_hz: float | None = None) -> Self:
        """Every column is a signal."""
        return cls.at_one_rate(
            {str(number): series for number, series in enumerate(series_of(array))}, sample_rate_hz
        )

    @classmethod
    def at_one_rate(cls, channels: dict[str, Series], sample_rate_hz: float | None) -> Self:
        return cls(
            channels, dict.fromkeys(channels, Metadata(Rate(sample_rate_hz) if sample_rate_hz else None))
        )

    def add(self, other: Contents, prefix: str = "") -> None:
        self.channels |= {prefix + name: series for name, series in other.channels.items()}
        self.metadata |= {prefix + name: facts for name, facts in other.metadata.items()}
        self.axes |= {prefix + name for name in other.axes}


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


def distinct(names: Iterable[str]) -> list[str]:
    """Names that repeat get their number after them."""
    counts = Counter(names := list(names))
    return [name if counts[name] == 1 else f"{name}.{at}" for at, name in enumerate(names)]


def tidy_rate(rate_hz: float) -> float:
    """Undoes the rounding of a time step that was written with a few digits."""
    return float(round(rate_hz) if math.isclose(rate_hz, round(rate_hz), rel_tol=5e-5) else f"{rate_hz:.6g}")


def same_rate(one_hz: float, other_hz: float) -> bool:
    return math.isclose(one_hz, other_hz, rel_tol=SAME_RATE)
