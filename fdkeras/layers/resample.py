"""Changes the sample rate inside a model."""

from fractions import Fraction
from typing import Any

import numpy as np
from keras import ops
from scipy import special

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable
from fdkeras.layers.framing import map_frames

_STOP_BAND_DB = 90


@serializable
class Resample(Float32Layer):
    """A windowed-sinc resampler without delay.

    It is flat up to 80% of the input's band or 93.75% of the output's, whichever is lower, and shuts
    by 92% of the input's band. That top edge shows a logger's anti-alias filter, or an earlier
    resampling, more than it shows the machine.
    """

    def __init__(self, from_hz: float, to_hz: float = 16_000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.from_hz = from_hz
        self.to_hz = to_hz

    def call(self, x: Tensor) -> Tensor:
        if self.from_hz == self.to_hz:
            return x
        _, length, channels = self.compute_output_shape(x.shape)
        # Whole periods of the ratio, enough of them for an efficient product.
        periods = -(-64 // min(self._ratio.numerator, self._ratio.denominator))
        up, down = self._ratio.numerator * periods, self._ratio.denominator * periods
        matrix, lead = self._filters(up, down)
        frames = -(-length // up)
        y = map_frames(x, matrix, hop=down, frames=frames, lead=lead)
        return ops.transpose(ops.reshape(y, (-1, channels, frames * up))[:, :, :length], (0, 2, 1))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, length, channels = input_shape
        return batch, round(length * self._ratio), channels

    @property
    def _ratio(self) -> Fraction:
        exact = Fraction(self.to_hz) / Fraction(self.from_hz)
        return exact.limit_denominator(1000) if exact < 1 else 1 / (1 / exact).limit_denominator(1000)

    def _filters(self, up: int, down: int) -> tuple[np.ndarray, int]:
        """A Kaiser-windowed sinc for each of a frame's `up` outputs, and how far back they reach."""
        ratio = up / down  # The two edges are in cycles for each input sample.
        flat_to, shut_from = min(0.40, ratio * 15 / 32), min(0.46, ratio * 17 / 32)
        reach = int((_STOP_BAND_DB - 7.95) / (14.36 * (shut_from - flat_to)) / 2) + 1
        delay = np.arange(-reach, down + reach)[:, None] - np.arange(up) / ratio
        beta = 0.1102 * (_STOP_BAND_DB - 8.7)
        taper = special.i0(beta * np.sqrt(np.maximum(1 - (delay / reach) ** 2, 0))) / special.i0(beta)
        band = flat_to + shut_from
        return band * np.sinc(band * delay) * taper * (np.abs(delay) <= reach), reach
