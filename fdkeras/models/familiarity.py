"""The part of a trained model that tells whether a window is like anything in training."""

import keras

from fdkeras import layers
from fdkeras.layers.base import Tensor
from fdkeras.layers.fourier import transform_size
from fdkeras.layers.spectra import BAND
from fdkeras.models.marks import MATCH, NOVELTY, POWERS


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


def envelope(signal: Tensor, spectrum: Tensor, sample_rate_hz: float, rpm: Tensor | None) -> Tensor:
    layer = layers.EnvelopeSpectrum(sample_rate_hz / transform_size(signal.shape[1]))
    return layer(spectrum) if rpm is None else layer(spectrum, rpm)


def novelty(distance_db: Tensor, logits: Tensor, rpm: Tensor | None = None) -> Tensor:
    layer = layers.Novelty(name=NOVELTY)
    return layer(distance_db, logits) if rpm is None else layer(distance_db, logits, rpm)


def with_novelty(model: keras.Model, *, share_of_band: float) -> keras.Model:
    """The same model with a novelty measure beside its logits, which looks at that share of the band."""
    _, _, (_, distance_db, _) = match(model.input, model.output_shape[1], BAND * share_of_band)
    logits = layers.Beside()([model.output, novelty(distance_db, model.output)])
    return keras.Model(model.input, logits, name=model.name)
