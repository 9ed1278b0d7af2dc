"""Normalisation layers. The two norms have PyTorch's constants, which differ from Keras's."""

import keras
import numpy as np
from keras import ops

from fdkeras.layers import fast_ops
from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable


class _Norm(keras.Layer):
    def build(self, input_shape: Shape) -> None:
        self.scale = self.add_weight(input_shape[-1:], "ones", autocast=False, name="scale")
        self.offset = self.add_weight(input_shape[-1:], "zeros", autocast=False, name="offset")

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


@serializable
class LayerNorm(_Norm):
    """Normalises each token over its channels."""

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return fast_ops.add_bias(self.unscaled(x, training) * ops.cast(self.scale, x.dtype), self.offset)

    def unscaled(self, x: Tensor, training: bool) -> Tensor:
        return fast_ops.normalize_in_training(x) if training else fast_ops.normalize(x)

    def fold_into(self, kernel: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The weights of a dense layer that applies this norm's scale and offset too, at no cost."""
        return kernel * ops.expand_dims(self.scale, 1), bias + ops.sum(
            kernel * ops.expand_dims(self.offset, 1), 0
        )


@serializable
class BatchNorm(_Norm):
    """Normalises each channel over the batch. Keras's usual momentum, 0.99, is too slow for short runs."""

    momentum = 0.9

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        fixed = {"trainable": False, "autocast": False, "aggregation": "mean"}
        self.mean = self.add_weight(input_shape[-1:], "zeros", name="mean", **fixed)
        self.variance = self.add_weight(input_shape[-1:], "ones", name="variance", **fixed)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        scale, offset = ops.convert_to_tensor(self.scale), ops.convert_to_tensor(self.offset)
        if training and self.trainable:
            y, mean, variance = fast_ops.batch_normalize(x, scale, offset)
            self.mean.assign(self.momentum * self.mean + (1 - self.momentum) * mean)
            self.variance.assign(self.momentum * self.variance + (1 - self.momentum) * variance)
            return y
        factor = scale * ops.rsqrt(self.variance + fast_ops.EPSILON)
        return ops.cast(ops.cast(x, "float32") * factor + (offset - self.mean * factor), x.dtype)


@serializable
class FeatureScaling(Float32Layer):
    """Standardises features by the statistics that `adapt` saw.

    A feature that hardly varied is not blown up: one silent in training could otherwise decide a label.
    """

    def build(self, input_shape: Shape) -> None:
        self.mean = self.add_weight(input_shape[-1:], "zeros", trainable=False, name="mean")
        self.spread = self.add_weight(input_shape[-1:], "ones", trainable=False, name="spread")

    def adapt(self, features: np.ndarray) -> None:
        spread = features.std(axis=0)
        self.mean.assign(features.mean(axis=0))
        self.spread.assign(spread + 0.25 * spread.mean() + 1e-6)

    def call(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread
