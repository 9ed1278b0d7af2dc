"""The Conformer block of Gulati et al. (2020), at the LiteFormer paper's sizes."""

from typing import Any

import keras
from keras import ops

from fdkeras.layers import fast_ops
from fdkeras.layers.attention import SelfAttention
from fdkeras.layers.base import Shape, Tensor, fan_in_uniform, serializable
from fdkeras.layers.blocks import FeedForward
from fdkeras.layers.convolution import DepthwiseTimeConv
from fdkeras.layers.norms import BatchNorm, LayerNorm


@serializable
class GatedConvolution(keras.Layer):
    """Layer norm, gated projection to twice the width, depthwise convolution, batch norm, swish and back."""

    def __init__(self, kernel_size: int = 16, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel_size = kernel_size
        self.norm = LayerNorm(dtype=self.dtype_policy)
        self.depthwise = DepthwiseTimeConv(kernel_size, use_bias=True, dtype=self.dtype_policy)
        self.batch_norm = BatchNorm(dtype=self.dtype_policy)

    def build(self, input_shape: Shape) -> None:
        width, inner = input_shape[-1], 2 * input_shape[-1]
        self.norm.build(input_shape)
        self.depthwise.build((*input_shape[:-1], inner))
        self.batch_norm.build((*input_shape[:-1], inner))
        self.in_kernels = self.add_weight(
            (2, width, inner), fan_in_uniform(width), autocast=False, name="in_kernels"
        )
        self.in_biases = self.add_weight((2, inner), fan_in_uniform(width), autocast=False, name="in_biases")
        self.out_kernel = self.add_weight((inner, width), fan_in_uniform(inner), name="out_kernel")
        self.out_bias = self.add_weight((width,), fan_in_uniform(inner), name="out_bias")

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        _, tokens, width = x.shape
        rows = self.norm.unscaled(ops.reshape(x, (-1, width)), training)
        values, gates = (
            fast_ops.affine(rows, *self.norm.fold_into(self.in_kernels[half], self.in_biases[half]))
            for half in (0, 1)
        )
        y = self.depthwise(ops.reshape(values * ops.sigmoid(gates), (-1, tokens, 2 * width)))
        y = ops.reshape(self.batch_norm(y, training=training), (-1, 2 * width))
        return ops.reshape(
            fast_ops.affine(y * ops.sigmoid(y), self.out_kernel, self.out_bias), (-1, tokens, width)
        )

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


@serializable
class ConformerBlock(keras.Layer):
    """Relative attention and a gated convolution, between two half-weight feed-forward networks."""

    def __init__(self, *, dropout: float = 0.2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dropout = dropout
        self.before = FeedForward(dropout=dropout, dtype=self.dtype_policy)
        self.attention_norm = LayerNorm(dtype=self.dtype_policy)
        self.attention = SelfAttention(relative_reach=64, dtype=self.dtype_policy)
        self.convolution = GatedConvolution(dtype=self.dtype_policy)
        self.after = FeedForward(dropout=dropout, dtype=self.dtype_policy)
        self.norm = LayerNorm(dtype=self.dtype_policy)

    def parts(self) -> list[keras.Layer]:
        return [self.before, self.attention_norm, self.attention, self.convolution, self.after, self.norm]

    def build(self, input_shape: Shape) -> None:
        for layer in self.parts():
            layer.build(input_shape)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        x = x + 0.5 * self.before(x, training=training)
        x = x + self.attention(self.attention_norm(x, training=training))
        x = x + self.convolution(x, training=training)
        x = x + 0.5 * self.after(x, training=training)
        return self.norm(x, training=training)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
