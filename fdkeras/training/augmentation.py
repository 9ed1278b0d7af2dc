"""Changes that another speed, mounting or day would make to a batch of windows."""

import numpy as np
import tensorflow as tf

from fdkeras.layers.base import Tensor

_SPEED_JITTER = 0.04
_COLOUR_DB = 2.0  # The spread of each of the ripples laid over the spectrum.
_COLOUR_RIPPLES = 4
_NOISY_SHARE = 0.5
_SNR_DB = (3.0, 24.0)
_OVERSAMPLING = 4


def augment(windows: Tensor, seed: Tensor) -> Tensor:
    """Colours, stretches and adds noise to each of (batch, time, channels) on its own."""
    colour_seed, speed_seed, noise_seed = tf.unstack(tf.random.split(seed, 3))
    signals = tf.transpose(windows, (0, 2, 1))
    signals = _stretch(_colour_and_oversample(signals, colour_seed), speed_seed)
    return tf.transpose(_add_noise(signals, noise_seed), (0, 2, 1))


def _colour_and_oversample(signals: Tensor, seed: Tensor) -> Tensor:
    batch, channels, length = signals.shape
    ripples = np.cos(np.pi * np.arange(1, _COLOUR_RIPPLES + 1)[:, None] * np.linspace(0, 1, length // 2 + 1))
    gain_db = tf.random.stateless_normal(
        (batch, channels, _COLOUR_RIPPLES), seed, stddev=_COLOUR_DB
    ) @ ripples.astype("f4")
    spectrum = tf.signal.rfft(signals) * tf.complex(_OVERSAMPLING * tf.exp(gain_db * (np.log(10) / 20)), 0.0)
    return tf.signal.irfft(spectrum, [_OVERSAMPLING * length])


def _stretch(oversampled: Tensor, seed: Tensor) -> Tensor:
    """Reads each signal at its own speed. One read too fast runs on into its mirror image."""
    batch, _, fine = oversampled.shape
    speed = tf.random.stateless_uniform((batch, 1), seed, 1 - _SPEED_JITTER, 1 + _SPEED_JITTER)
    at = speed * tf.range(0, fine, _OVERSAMPLING, dtype=tf.float32)
    at = (fine - 2) - tf.abs(fine - 2 - at)
    before, after = (
        tf.gather(oversampled, tf.cast(at, tf.int32) + step, axis=2, batch_dims=1) for step in (0, 1)
    )
    return before + (after - before) * (at - tf.floor(at))[:, None]


def _add_noise(signals: Tensor, seed: Tensor) -> Tensor:
    share_seed, level_seed, noise_seed = tf.unstack(tf.random.split(seed, 3))
    each = (signals.shape[0], 1, 1)
    noisy = tf.cast(tf.random.stateless_uniform(each, share_seed) < _NOISY_SHARE, tf.float32)
    level = 10 ** (-tf.random.stateless_uniform(each, level_seed, *_SNR_DB) / 20)
    spread = tf.math.reduce_std(signals, axis=2, keepdims=True)
    return signals + noisy * level * spread * tf.random.stateless_normal(signals.shape, noise_seed)
