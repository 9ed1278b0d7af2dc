"""The Fourier transform as real matrix products, which every runtime has."""

import math

import numpy as np
from keras import ops

from fdkeras.layers.base import Tensor


def transform_size(at_least: int) -> int:
    """The length that `transform` works at: the next product of two nearly equal numbers."""
    side = math.isqrt(at_least - 1) + 1
    return side * -(-at_least // side)


def transform(real: Tensor, imaginary: Tensor | None, *, at_least: int, bins: int) -> tuple[Tensor, Tensor]:
    """The first `bins` of the DFT of each row, padded with zeros to `transform_size(at_least)`.

    One Cooley-Tukey step lays a row out as a square, so the matrices are only as wide as its side.
    """
    size, side = transform_size(at_least), math.isqrt(at_least - 1) + 1
    other = size // side
    filled, kept = -(-real.shape[1] // other), -(-bins // side)

    def square(row: Tensor) -> Tensor:
        row = ops.pad(row, [(0, 0), (0, filled * other - row.shape[1])])
        return _turned(row, filled, other)

    x = _times(square(real), None if imaginary is None else square(imaginary), _roots(filled, side, side))
    re, im = (ops.reshape(part, (-1, other * side)) for part in x)
    cos, sin = (part.ravel() for part in _roots(other, side, size))
    x = _times(
        _turned(re * cos - im * sin, other, side),
        _turned(re * sin + im * cos, other, side),
        _roots(other, kept, other),
    )
    re, im = (ops.reshape(_turned(part, side, kept), (-1, kept * side))[:, :bins] for part in x)
    return re, im


def _turned(x: Tensor, rows: int, columns: int) -> Tensor:
    """Transposes each block of (rows, columns), and stacks the blocks' new rows."""
    return ops.reshape(ops.transpose(ops.reshape(x, (-1, rows, columns)), (0, 2, 1)), (-1, rows))


def _times(
    real: Tensor, imaginary: Tensor | None, matrix: tuple[np.ndarray, np.ndarray]
) -> tuple[Tensor, Tensor]:
    cos, sin = matrix
    if imaginary is None:
        return ops.matmul(real, cos), ops.matmul(real, sin)
    return ops.matmul(real, cos) - ops.matmul(imaginary, sin), ops.matmul(real, sin) + ops.matmul(
        imaginary, cos
    )


def _roots(rows: int, columns: int, period: int) -> tuple[np.ndarray, np.ndarray]:
    angle = -2 * np.pi * np.outer(np.arange(rows), np.arange(columns)) / period
    return np.cos(angle).astype(np.float32), np.sin(angle).astype(np.float32)
