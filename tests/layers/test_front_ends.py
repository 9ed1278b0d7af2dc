import numpy as np
import pytest
import tensorflow as tf
from scipy import signal

from fdkeras import layers

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("rate", [5120, 12_000, 25_600, 44_100, 51_200])
def test_resampling_keeps_a_tone_in_place(rate):
    def tone(at_rate):
        return np.sin(2 * np.pi * 1900 * np.arange(at_rate // 4) / at_rate)

    resampled = layers.Resample(rate)(tone(rate)[None, :, None].astype("f4"))
    np.testing.assert_allclose(resampled[0, 300:-300, 0], tone(16_000)[300:-300], atol=2e-4)


def test_resampling_lets_no_alias_in():
    above = np.sin(2 * np.pi * 9000 * np.arange(12_000) / 48_000)[None, :, None].astype("f4")
    assert np.abs(layers.Resample(48_000)(above)[0, 300:-300]).max() < 1e-4


def test_log_mel_patches_match_scipy():
    samples = RNG.normal(0, 0.1, (1, 24_000, 2)).astype("f4")
    frames = np.lib.stride_tricks.sliding_window_view(samples[0, :, 1], 400)[::160]
    magnitudes = np.abs(np.fft.rfft(frames * signal.get_window("hann", 400), 512))
    expected = np.log(
        magnitudes @ tf.signal.linear_to_mel_weight_matrix(64, 257, 16_000, 125, 7500).numpy() + 0.001
    )
    patches = layers.LogMelPatches()(samples)
    assert patches.shape == (1, 2, 2, 96, 64)
    np.testing.assert_allclose(patches[0, 1], [expected[:96], expected[48:144]], atol=1e-3)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-20, 0), (1e20, 0), (3, 2048)])
def test_gain_and_offset_are_removed(gain, offset):
    samples = RNG.normal(size=(2, 500, 2))
    expected = (samples - samples.mean(1, keepdims=True)) / samples.std(1, keepdims=True)
    np.testing.assert_allclose(
        layers.Standardize()((gain * samples + offset).astype("f4")), expected, atol=1e-3
    )
