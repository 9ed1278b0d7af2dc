import numpy as np
import pytest

from fdkeras import layers
from fdkeras.layers.fourier import transform, transform_size

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(("length", "at_least"), [(64, 64), (997, 997), (300, 1000), (12_000, 12_000)])
def test_the_transform_is_numpys(length, at_least):
    real, imaginary = RNG.normal(size=(2, 3, length)).astype("f4")
    for second, expected in [(None, real), (imaginary, real + 1j * imaginary)]:
        re, im = transform(real, second, at_least=at_least, bins=at_least // 2)
        expected = np.fft.fft(expected, transform_size(at_least))[:, : at_least // 2]
        np.testing.assert_allclose(re.numpy() + 1j * im.numpy(), expected, atol=1e-3)


@pytest.mark.parametrize(("rate", "rpm"), [(5120, 1200), (12_000, 1797), (51_200, 600), (12_000, None)])
def test_a_modulation_shows_at_its_order_whatever_the_rate_and_speed(rate, rpm):
    order = 5.44
    noise = RNG.normal(size=rate) * (
        1 + 0.6 * np.cos(2 * np.pi * order * (rpm or 1800) / 60 * np.arange(rate) / rate)
    )
    spectrum = layers.Spectrum()(noise[None, :, None].astype("f4"))
    cells = layers.EnvelopeSpectrum(rate / transform_size(rate))(spectrum, rpm and np.array([rpm], "f4"))[0]
    assert np.argmax(cells) == int((order - 0.5) * 8)
    assert np.max(cells) > 3 * np.median(cells)


def test_the_match_measures_distance_in_db_and_sees_through_white_noise():
    slope = np.linspace(-15, 15, 240)
    match = layers.SpectrumMatch(2, bins_per_band=10_000)
    match.build((None, 1, 240))
    match.templates.assign(
        np.broadcast_to(np.log(10) / 10 * np.array([slope, -slope])[:, None, None], (2, 8, 1, 240))
    )
    own = 10 ** (slope / 10)
    tilted = own * 10 ** (2 * slope / slope.std() / 10)
    powers = np.array([each / each.mean() for each in (own, tilted, own + 10 * own.mean())], "f4")
    scores, distance_db, noisiness = match(np.log(powers)[:, None])
    assert np.argmax(scores, axis=1).tolist() == [0, 0, 0]
    np.testing.assert_allclose(distance_db[:, 0], [0, 2, 0], atol=0.15)
    np.testing.assert_allclose(noisiness[:, 0], [0, 0, 1])


def test_a_speed_outside_the_training_range_widens_the_familiar_limit():
    novelty = layers.Novelty()
    novelty.rpm_range.assign([900, 1200])
    rpm = np.array([1000, 750, 1500, 9000], "f4")
    found = novelty(np.tile(np.float32([9, 6]), (4, 1)), np.tile(np.float32([0, 1]), (4, 1)), rpm)
    np.testing.assert_allclose(found, 2 / np.array([1, 1.2, 1.25, 1.5]), rtol=1e-5)
