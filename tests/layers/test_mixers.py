"""The fast forms of the layers, against the plain computation."""

import keras
import numpy as np
import pytest
from scipy import special

from fdkeras import layers

X = np.random.default_rng(0).normal(1, 2, (3, 150, 8)).astype("f4")


def frames(x, taps, left=0, right=0):
    return np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (left, right), (0, 0)]), taps, axis=1)


@pytest.mark.parametrize(("taps", "stride"), [(3, 1), (8, 8), (16, 1), (64, 8), (64, 16), (128, 1), (21, 2)])
def test_a_folded_convolution_is_a_convolution(taps, stride):
    layer = layers.TimeConv(5, taps, stride=stride, pad=False)
    y = layer(X)
    np.testing.assert_allclose(
        y, np.einsum("btck,kcf->btf", frames(X, taps)[:, ::stride], layer.kernel), atol=1e-4
    )


def test_the_depthwise_kernel_is_padded_as_in_equation_7():
    layer = layers.DepthwiseTimeConv(16)
    y = layer(X)
    np.testing.assert_allclose(y, np.einsum("btck,kc->btc", frames(X, 16, 8, 7), layer.kernel), atol=1e-4)


def test_batch_norm_uses_the_batch_and_remembers_a_tenth_of_it():
    layer = layers.BatchNorm()
    np.testing.assert_allclose(layer(X, training=True), (X - X.mean((0, 1))) / X.std((0, 1)), atol=1e-3)
    np.testing.assert_allclose(layer.mean, 0.1 * X.mean((0, 1)), atol=1e-5)
    np.testing.assert_allclose(layer.variance, 0.9 + 0.1 * X.var((0, 1), ddof=1), atol=1e-4)


def test_feed_forward_with_its_folded_norm_and_its_dropout():
    layer = layers.FeedForward(dropout=0.25)
    layer.build(X.shape)
    layer.norm.set_weights(np.random.default_rng(1).normal(size=(2, 8)))
    normed = (X - X.mean(-1, keepdims=True)) / X.std(-1, keepdims=True) * layer.norm.scale + layer.norm.offset
    expected = np.asarray(
        np.maximum(normed @ layer.up_kernel + layer.up_bias, 0) @ layer.down_kernel + layer.down_bias
    )
    np.testing.assert_allclose(layer(X), expected, atol=1e-4)
    first, second = (np.asarray(layer(X, training=True)) for _ in range(2))
    assert np.mean(first == 0) == pytest.approx(0.25, abs=0.03)
    assert np.mean((first == 0) != (second == 0)) > 0.3
    np.testing.assert_allclose(first[first != 0], expected[first != 0] / 0.75, atol=1e-4)


@pytest.mark.parametrize(("span", "reach"), [(None, 0), (None, 64), (16, 4)])
def test_attention(span, reach):
    layer = layers.SelfAttention(heads=2, span=span, relative_reach=reach)
    y, at = layer(X), np.arange(150)
    q, k, v = ((X @ kernel).reshape(3, 150, 2, 4) for kernel in layer.qkv_kernel.numpy())
    scores = np.einsum("bihd,bjhd->bhij", q, k)
    if reach:
        table = layer.distances.numpy()[np.clip(at[:, None] - at, -reach, reach) + reach]
        scores += np.einsum("bihd,ijd->bhij", q, table)
    scores = np.where(at[:, None] // (span or 150) == at // (span or 150), scores / 2, -np.inf)
    mixed = np.einsum("bhij,bjhd->bihd", special.softmax(scores, axis=-1), v).reshape(X.shape)
    np.testing.assert_allclose(y, mixed @ layer.out_kernel.numpy() + layer.out_bias.numpy(), atol=1e-4)


def test_a_block_works_in_anyones_model(tmp_path):
    model = keras.Sequential([keras.Input(X.shape[1:]), layers.LiteFormerBlock(5), layers.SequencePooling()])
    model.save(tmp_path / "own.keras")
    np.testing.assert_array_equal(keras.saving.load_model(tmp_path / "own.keras")(X), model(X))
