"""The training operations that TensorFlow does measurably faster than `keras.ops`.

Each has a portable form too, which inference and Keras's other backends use.
"""

import keras
from keras import ops

from fdkeras.layers.base import Tensor

EPSILON = 1e-5  # PyTorch's, for both norms.
_TENSORFLOW = keras.backend.backend() == "tensorflow"
if _TENSORFLOW:
    import tensorflow as tf


def normalize(x: Tensor) -> Tensor:
    """Zero mean and unit variance over the last axis, computed in float32."""
    wide = ops.cast(x, "float32")
    wide = wide - ops.mean(wide, axis=-1, keepdims=True)
    return ops.cast(wide * ops.rsqrt(ops.mean(wide * wide, axis=-1, keepdims=True) + EPSILON), x.dtype)


# XLA fuses a norm's passes over memory. It slows convolutions and matrix products on a CPU, so it
# gets this function alone.
normalize_in_training = (
    tf.function(normalize, jit_compile=True, autograph=False) if _TENSORFLOW else normalize
)


def batch_normalize(x: Tensor, scale: Tensor, offset: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Normalises the last axis by the batch's statistics. Also returns the mean and unbiased variance."""
    rows = ops.reshape(x, (-1, 1, 1, x.shape[-1]))
    if _TENSORFLOW:
        y, mean, variance = tf.compat.v1.nn.fused_batch_norm(rows, scale, offset, epsilon=EPSILON)
    else:
        wide, count = ops.cast(rows, "float32"), rows.shape[0]
        mean, variance = ops.moments(wide, axes=(0, 1, 2))
        y = ops.cast((wide - mean) * ops.rsqrt(variance + EPSILON) * scale + offset, x.dtype)
        variance = variance * count / max(count - 1, 1)
    return ops.reshape(y, ops.shape(x)), mean, variance


def keep_mask(x: Tensor, dropped_of_256: int, seeds: keras.random.SeedGenerator) -> Tensor:
    """Ones and zeros in the shape of `x`. It spends one random byte on each, not one random float."""
    if not _TENSORFLOW:
        return ops.cast(keras.random.randint(ops.shape(x), 0, 256, seed=seeds) >= dropped_of_256, x.dtype)
    size = tf.size(x)
    seed = tf.cast(seeds.next(), tf.int32)
    words = tf.random.stateless_uniform([(size + 3) // 4], seed, minval=None, maxval=None, dtype=tf.int32)
    random_bytes = tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:size]
    return tf.cast(tf.reshape(random_bytes, tf.shape(x)) >= dropped_of_256, x.dtype)


def affine(rows: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """`rows @ kernel + bias` for a matrix of rows, in the form that oneDNN fuses with a ReLU after it."""
    return add_bias(ops.matmul(rows, ops.cast(kernel, rows.dtype)), bias)


def add_bias(x: Tensor, bias: Tensor) -> Tensor:
    bias = ops.cast(bias, x.dtype)
    return tf.nn.bias_add(x, bias) if _TENSORFLOW else x + bias


def matmul_transposed(a: Tensor, b: Tensor) -> Tensor:
    """`a` times the transpose of `b`, over their last two axes, without copying `b`."""
    return tf.matmul(a, b, transpose_b=True) if _TENSORFLOW else ops.matmul(a, ops.swapaxes(b, -1, -2))
