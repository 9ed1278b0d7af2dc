"""The LiteFormer paper's convolutional baselines."""

import keras

from fdkeras import layers
from fdkeras.layers.base import Tensor, dense
from fdkeras.models.marks import EMBEDDING, mark

# Filters, kernel size, stride, and whether it is padded.
_WDCNN = ((16, 64, 16, True), (32, 3, 1, True), (64, 3, 1, True), (64, 3, 1, True), (64, 3, 1, False))
# Filters and stride of each residual block.
_RESNET18 = ((64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1))


def wdcnn(signal: Tensor) -> Tensor:
    """Zhang et al. (2017): a wide first kernel, then small ones."""
    x = layers.Standardize()(signal)
    for filters, kernel_size, stride, pad in _WDCNN:
        x = layers.TimeConv(filters, kernel_size, stride=stride, pad=pad, use_bias=True)(x)
        x = _halve(layers.BatchNorm()(x))
    x = keras.layers.Flatten()(x)
    x = layers.BatchNorm()(dense(x.shape[-1], 100)(x))
    return mark(keras.layers.ReLU()(x), EMBEDDING)


def mscnn(signal: Tensor) -> Tensor:
    """Jiang et al. (2019): separate branches on the means of 1, 2 and 3 samples.

    It has no norms, and Adam's first steps can push every wide filter's output below zero. Behind a
    plain ReLU they would never learn again, so the branches' ReLUs leak.
    """
    signal = layers.Standardize()(signal)
    branches = []
    for scale in (1, 2, 3):
        x = keras.layers.AveragePooling1D(scale, dtype="float32")(signal)
        for filters in (16, 32):
            x = _halve(layers.TimeConv(filters, 128, pad=False, use_bias=True)(x), leak=0.01)
        branches.append(keras.layers.Flatten()(x))
    x = keras.layers.Concatenate()(branches)
    return mark(dense(x.shape[-1], 1024, activation="relu")(x), EMBEDDING)


def resnet18(signal: Tensor) -> Tensor:
    """He et al. (2016) in one dimension. The stem is the simplest that gives the paper's size."""
    x = layers.Standardize()(signal)
    x = keras.layers.ReLU()(_normed_conv(x, 64, 128, 16))
    for filters, stride in _RESNET18:
        shortcut = x if stride == 1 else _normed_conv(x, filters, 1, stride)
        x = keras.layers.ReLU()(_normed_conv(x, filters, 3, stride))
        x = keras.layers.ReLU()(keras.layers.Add()([shortcut, _normed_conv(x, filters, 3, 1)]))
    return mark(keras.layers.GlobalAveragePooling1D(dtype="float32")(x), EMBEDDING)


def _normed_conv(x: Tensor, filters: int, kernel_size: int, stride: int) -> Tensor:
    return layers.BatchNorm()(layers.TimeConv(filters, kernel_size, stride=stride)(x))


def _halve(x: Tensor, leak: float = 0.0) -> Tensor:
    """ReLU and max-pooling, in the order that leaves the ReLU half the work."""
    return keras.layers.ReLU(negative_slope=leak)(keras.layers.MaxPooling1D(2)(x))
