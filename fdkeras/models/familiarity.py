"""The part of a trained model that tells whether a window is like anything in training."""

import keras

from fdkeras import layers
from fdkeras.layers.base import Tensor
from fdkeras.layers.fourier import transform_size
from fdkeras.layers.spectra import BAND
from fdkeras.models.marks import ENVELOPE_NOVELTY, MATCH, NOVELTY, POWERS


def match(signal: Tensor, num_classes: int, band: float = BAND) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
    """The spectrum, its band powers, and what `SpectrumMatch` makes of them."""
    spectrum = layers.Spectrum(band=band)(layers.Standardize()(signal))
    to_powers = layers.BandPowers(name=POWERS)
    powers = to_powers(spectrum)
    return (
        spectrum,
        powers,
        layers.SpectrumMatch(num_classes, to_powers.bins_per_band(spectrum.shape), name=MATCH)(powers),
    )


def envelope(
    signal: Tensor, spectrum: Tensor, sample_rate_hz: float, rpm: Tensor | None, highest_rpm: float | None
) -> Tensor:
    bin_hz = sample_rate_hz / transform_size(signal.shape[1])
    layer = layers.EnvelopeSpectrum(bin_hz, layers.EnvelopeSpectrum.looks_for(bin_hz, highest_rpm))
    return with_rpm(layer, spectrum, rpm=rpm)


def with_rpm(layer: keras.Layer, *inputs: Tensor, rpm: Tensor | None) -> Tensor:
    return layer(*inputs) if rpm is None else layer(*inputs, rpm)


def novelties(distance_db: Tensor, envelope: Tensor, logits: Tensor, rpm: Tensor | None) -> list[Tensor]:
    return [
        with_rpm(layers.Novelty(logits.shape[1], name=NOVELTY), distance_db, logits, rpm=rpm),
        layers.EnvelopeNovelty(name=ENVELOPE_NOVELTY)(envelope, logits),
    ]


def with_novelty(model: keras.Model, *, sample_rate_hz: float, share_of_band: float) -> keras.Model:
    """The same model with the novelty measures beside its logits. They look at that share of the band."""
    spectrum, _, (_, distance_db, _) = match(model.input, model.output_shape[1], BAND * share_of_band)
    lines = envelope(model.input, spectrum, sample_rate_hz, None, None)
    logits = layers.Beside()([model.output, *novelties(distance_db, lines, model.output, None)])
    return keras.Model(model.input, logits, name=model.name)
