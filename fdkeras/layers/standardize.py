"""Makes a window's gain and offset irrelevant."""

from typing import Any

from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable


@serializable
class Standardize(Float32Layer):
    """Removes each channel's mean and scales it to an RMS of `level`, or to that peak if `by_peak`.

    A flat channel stays finite.
    """

    def __init__(self, *, level: float = 1.0, by_peak: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.level = level
        self.by_peak = by_peak

    def call(self, x: Tensor) -> Tensor:
        x = x - x[:, :1]  # Exact for nearby values, so a large offset doesn't spoil the mean.
        x = x - ops.mean(x, axis=1, keepdims=True)
        # The peak goes first in any case: squares of raw units could overflow or vanish.
        x = x / ops.maximum(ops.max(ops.abs(x), axis=1, keepdims=True), 1e-30)
        if self.by_peak:
            return x * self.level
        return x * (self.level * ops.rsqrt(ops.mean(x * x, axis=1, keepdims=True) + 1e-12))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
