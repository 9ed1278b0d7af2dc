"""Convolutions along time, laid out as a CPU runs them fastest."""

from typing import Any

import keras
from keras import ops

from fdkeras.layers import fast_ops
from fdkeras.layers.base import Shape, Tensor, fan_in_uniform, first_steps, serializable

_MOST_TAPS = 8


def convolve(x: Tensor, kernel: Tensor, stride: int = 1) -> Tensor:
    """An unpadded convolution of (batch, time, in) with a kernel of (taps, in, out).

    oneDNN's kernel gradient is a hundred times slower past 14 taps. So for a long kernel, runs of
    samples are folded into channels, and a short kernel computes several outputs at each step.
    """
    taps, channels, filters = kernel.shape
    if taps <= _MOST_TAPS:
        return ops.conv(x, kernel, stride)
    outputs = (x.shape[1] - taps) // stride + 1
    per_step = -(-taps // (_MOST_TAPS * stride))
    fold = per_step * stride
    short_taps = -(-(taps + fold - stride) // fold)
    spare = short_taps * fold - taps
    shifted = [ops.pad(kernel, [(at, spare - at), (0, 0), (0, 0)]) for at in range(0, fold, stride)]
    short = ops.reshape(ops.stack(shifted, axis=2), (short_taps, fold * channels, per_step * filters))
    steps = -(-outputs // per_step)
    length = (steps + short_taps - 1) * fold
    x = ops.pad(first_steps(x, length), [(0, 0), (0, max(0, length - x.shape[1])), (0, 0)])
    y = ops.conv(ops.reshape(x, (-1, length // fold, fold * channels)), short)
    return first_steps(ops.reshape(y, (-1, steps * per_step, filters)), outputs)


@serializable
class TimeConv(keras.Layer):
    """A convolution along time. With `pad`, the length is divided by `stride` and otherwise kept.

    An even kernel gets its extra zero on the left, as in the LiteFormer paper's equation 7.
    """

    def __init__(
        self,
        filters: int,
        kernel_size: int,
        *,
        stride: int = 1,
        dilation: int = 1,
        pad: bool = True,
        use_bias: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.kernel_size = kernel_size
        self.stride = stride
        self.dilation = dilation
        self.pad = pad
        self.use_bias = use_bias

    def build(self, input_shape: Shape) -> None:
        fan_in = self.kernel_size * input_shape[-1]
        shape = (self.kernel_size, input_shape[-1], self.filters)
        self.kernel = self.add_weight(shape, fan_in_uniform(fan_in), name="kernel")
        if self.use_bias:
            self.bias = self.add_weight((self.filters,), fan_in_uniform(fan_in), name="bias")

    def call(self, x: Tensor) -> Tensor:
        if zeros := self._zeros(x.shape[1]):
            x = ops.pad(x, [(0, 0), (zeros - zeros // 2, zeros // 2), (0, 0)])
        kernel = ops.convert_to_tensor(self.kernel, x.dtype)
        if self.dilation > 1:
            y = ops.conv(x, kernel, self.stride, dilation_rate=self.dilation)
        else:
            y = convolve(x, kernel, self.stride)
        return fast_ops.add_bias(y, self.bias) if self.use_bias else y

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, length, _ = input_shape
        return batch, (length + self._zeros(length) - self._reach) // self.stride + 1, self.filters

    @property
    def _reach(self) -> int:
        return (self.kernel_size - 1) * self.dilation + 1

    def _zeros(self, length: int) -> int:
        return max(0, (length - 1) // self.stride * self.stride + self._reach - length) if self.pad else 0


@serializable
class DepthwiseTimeConv(keras.Layer):
    """One filter for each channel, keeping the length: LiteFormer's token mixer."""

    def __init__(self, kernel_size: int = 16, *, use_bias: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel_size = kernel_size
        self.use_bias = use_bias

    def build(self, input_shape: Shape) -> None:
        shape = (self.kernel_size, input_shape[-1])
        self.kernel = self.add_weight(shape, fan_in_uniform(self.kernel_size), name="kernel")
        if self.use_bias:
            self.bias = self.add_weight(shape[1:], fan_in_uniform(self.kernel_size), name="bias")

    def call(self, x: Tensor) -> Tensor:
        # A zero tap after an even kernel makes "same" pad as equation 7 does: more on the left.
        kernel = ops.pad(ops.convert_to_tensor(self.kernel, x.dtype), [(0, 1 - self.kernel_size % 2), (0, 0)])
        # With time as an image's height, the kernel's gradient is 50 times faster than as its width.
        y = ops.depthwise_conv(ops.expand_dims(x, 2), kernel[:, None, :, None], padding="same")
        y = ops.squeeze(y, 2)
        return fast_ops.add_bias(y, self.bias) if self.use_bias else y

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape
