"""Changes that another speed, mounting or day would make to a batch of windows."""

import numpy as np
import tensorflow as tf
from keras import ops

from fdkeras.layers.base import Tensor

_SPEED_JITTER = 0.04
_COLOUR_DB = 2.0  # The spread of each of the ripples laid over the spectrum.
_COLOUR_RIPPLES = 4
_NOISY_SHARE = 0.5
_SNR_DB = (3.0, 24.0)
_OVERSAMPLING = 4
_MOST_MASKED_FRAMES, _MOST_MASKED_BANDS = 24, 8


def augment(windows: Tensor, seed: Tensor) -> Tensor:
    """Colours, stretches and adds noise to each of (batch, time, channels) on its own."""
    return add_noise(vary(windows, seed)[0], tf.random.split(seed, 3)[2], share=_NOISY_SHARE, snr_db=_SNR_DB)


def vary(windows: Tensor, seed: Tensor) -> tuple[Tensor, Tensor]:
    """Colours and stretches. It also returns each window's speed, as a multiple of what it was."""
    colour_seed, speed_seed, _ = tf.unstack(tf.random.split(seed, 3))
    speed = tf.random.stateless_uniform(
        (windows.shape[0], 1), speed_seed, 1 - _SPEED_JITTER, 1 + _SPEED_JITTER
    )
    signals = _stretch(_colour_and_oversample(tf.transpose(windows, (0, 2, 1)), colour_seed), speed)
    return tf.transpose(signals, (0, 2, 1)), speed[:, 0]


def add_noise(windows: Tensor, seed: Tensor, *, share: float, snr_db: tuple[float, float]) -> Tensor:
    """Adds white noise to that share of the windows, at an SNR drawn from that range."""
    share_seed, level_seed, noise_seed = tf.unstack(tf.random.split(seed, 3))
    each = (windows.shape[0], 1, 1)
    noisy = tf.cast(tf.random.stateless_uniform(each, share_seed) < share, tf.float32)
    level = 10 ** (-tf.random.stateless_uniform(each, level_seed, *snr_db) / 20)
    spread = tf.math.reduce_std(windows, axis=1, keepdims=True)
    return windows + noisy * level * spread * tf.random.stateless_normal(windows.shape, noise_seed)


def mask_patches(patches: Tensor, seed: Tensor) -> Tensor:
    """Sets a stretch of time and a run of bands in each of (..., 96, 64, 1) to that patch's mean."""
    each = (*patches.shape[:-3], 1, 1, 1)

    def stretch(size: int, widest: int, seed: Tensor) -> Tensor:
        width, place = ops.unstack(tf.random.stateless_uniform((2, *each), seed))
        width = ops.floor(width * (widest + 1))
        from_start = ops.arange(size, dtype="float32")[:, None] - ops.floor(place * (size - width + 1))
        return (from_start >= 0) & (from_start < width)

    time_seed, band_seed = tf.unstack(tf.random.split(seed))
    frames = ops.swapaxes(stretch(patches.shape[-3], _MOST_MASKED_FRAMES, time_seed), -2, -3)
    bands = stretch(patches.shape[-2], _MOST_MASKED_BANDS, band_seed)
    return ops.where(frames | bands, ops.mean(patches, axis=(-3, -2), keepdims=True), patches)


def _colour_and_oversample(signals: Tensor, seed: Tensor) -> Tensor:
    batch, channels, length = signals.shape
    ripples = np.cos(np.pi * np.arange(1, _COLOUR_RIPPLES + 1)[:, None] * np.linspace(0, 1, length // 2 + 1))
    gain_db = tf.random.stateless_normal(
        (batch, channels, _COLOUR_RIPPLES), seed, stddev=_COLOUR_DB
    ) @ ripples.astype("f4")
    spectrum = tf.signal.rfft(signals) * tf.complex(_OVERSAMPLING * tf.exp(gain_db * (np.log(10) / 20)), 0.0)
    return tf.signal.irfft(spectrum, [_OVERSAMPLING * length])


def _stretch(oversampled: Tensor, speed: Tensor) -> Tensor:
    """Reads each signal at its own speed. One read too fast runs on into its mirror image."""
    fine = oversampled.shape[2]
    at = speed * tf.range(0, fine, _OVERSAMPLING, dtype=tf.float32)
    at = (fine - 2) - tf.abs(fine - 2 - at)
    before, after = (
        tf.gather(oversampled, tf.cast(at, tf.int32) + step, axis=2, batch_dims=1) for step in (0, 1)
    )
    return before + (after - before) * (at - tf.floor(at))[:, None]
