"""What a reader finds in a file."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Contents:
    """The series that could be signals, by name, and the sample rate if the file states it.

    A series without a name of its own goes by its number, from 0.
    """

    channels: dict[str, np.ndarray]
    sample_rate_hz: float | None = None

    @classmethod
    def of_array(cls, array: np.ndarray, sample_rate_hz: float | None = None) -> Self:
        return cls({str(number): series for number, series in enumerate(series_of(array))}, sample_rate_hz)


def series_of(array: np.ndarray) -> list[np.ndarray]:
    """Splits a vector or a matrix into series. Time is the longer axis."""
    if array.dtype.kind not in "iuf":
        raise ValueError(f"it holds {array.dtype} values, not real numbers")
    matrix = np.atleast_2d(array.squeeze())
    if matrix.ndim > 2:
        raise ValueError(f"its shape is {array.shape}, not (samples,) or (samples, channels)")
    return list(matrix.T if matrix.shape[0] > matrix.shape[1] else matrix) if matrix.size else []
