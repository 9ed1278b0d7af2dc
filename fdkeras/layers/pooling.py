"""Layers that reduce a sequence or a stack of maps to one vector."""

from typing import Any

from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, fan_in_uniform, serializable


@serializable
class SequencePooling(Float32Layer):
    """A weighted mean of the tokens. The weights are a softmax over one learned score for each."""

    def build(self, input_shape: Shape) -> None:
        width = input_shape[-1]
        self.kernel = self.add_weight((width, 1), fan_in_uniform(width), name="kernel")
        self.bias = self.add_weight((1,), fan_in_uniform(width), name="bias")

    def call(self, x: Tensor) -> Tensor:
        scores = ops.matmul(ops.reshape(x, (-1, x.shape[-1])), self.kernel) + self.bias
        weights = ops.softmax(ops.reshape(scores, (-1, 1, x.shape[1])))
        return ops.squeeze(ops.matmul(weights, x), 1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], input_shape[-1]


@serializable
class MapPooling(Float32Layer):
    """Averages maps of (batch, channels, patches, time, bands, filters) over time, and flattens them.

    Where a pattern lies in frequency is what tells machines' states apart, so bands stay apart
    unless `keep_bands` is off.
    """

    def __init__(self, *, keep_bands: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.keep_bands = keep_bands

    def call(self, maps: Tensor) -> Tensor:
        _, channels, patches, time, bands, filters = maps.shape
        kept = bands * filters if self.keep_bands else filters
        means = ops.mean(ops.reshape(maps, (-1, patches * time * bands * filters // kept, kept)), axis=1)
        return ops.reshape(means, (-1, channels * kept))
