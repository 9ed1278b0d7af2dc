"""The unit that YAMNet's backbone is made of."""

from typing import Any

import keras
from keras import ops

from fdkeras.layers import fast_ops
from fdkeras.layers.base import Shape, Tensor, serializable


@serializable
class YamnetConv(keras.Layer):
    """A convolution, a batch norm and a ReLU on (..., time, bands, filters). No `filters` means depthwise.

    The norm always uses its stored statistics, even in fine-tuning, so it folds into the kernel.
    """

    def __init__(self, filters: int | None, kernel_size: int, *, stride: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.kernel_size = kernel_size
        self.stride = stride

    def build(self, input_shape: Shape) -> None:
        shape = (self.kernel_size, self.kernel_size, input_shape[-1], self.filters or 1)
        outputs = (self.filters or input_shape[-1],)
        self.kernel = self.add_weight(shape, "he_uniform", autocast=False, name="kernel")
        self.beta = self.add_weight(outputs, "zeros", autocast=False, name="beta")
        self.mean = self.add_weight(outputs, "zeros", trainable=False, autocast=False, name="mean")
        self.variance = self.add_weight(outputs, "ones", trainable=False, autocast=False, name="variance")

    def call(self, x: Tensor) -> Tensor:
        factor = ops.rsqrt(self.variance + 1e-4)
        kernel = ops.cast(self.kernel * (factor if self.filters else factor[:, None]), x.dtype)
        convolve = ops.conv if self.filters else ops.depthwise_conv
        y = convolve(ops.reshape(x, (-1, *x.shape[-3:])), kernel, self.stride, padding="same")
        y = ops.relu(fast_ops.add_bias(y, self.beta - self.mean * factor))
        return ops.reshape(y, (-1, *self.compute_output_shape(x.shape)[1:]))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        *outer, time, bands, filters = input_shape
        return *outer, -(-time // self.stride), -(-bands // self.stride), self.filters or filters
