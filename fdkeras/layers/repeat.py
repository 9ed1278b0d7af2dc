"""Lengthens a short window."""

from typing import Any

from keras import ops

from fdkeras.layers.base import Float32Layer, Tensor, serializable


@serializable
class RepeatTo(Float32Layer):
    """Repeats a window, forwards and backwards in turn so that it never jumps, up to `length` samples."""

    def __init__(self, length: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.length = length

    def call(self, x: Tensor) -> Tensor:
        there_and_back = ops.concatenate([x, ops.flip(x, 1)], axis=1)
        return ops.tile(there_and_back, (1, -(-self.length // (2 * x.shape[1])), 1))[:, : self.length]
