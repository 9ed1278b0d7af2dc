"""The model that `--healthy_only` trains."""

import keras

from fdkeras import layers
from fdkeras.layers.base import Tensor
from fdkeras.models import familiarity
from fdkeras.models.marks import ANOMALY, EMBEDDING, mark


def detector(signal: Tensor, *, rpm: Tensor | None, num_classes: int, sample_rate_hz: float) -> Tensor:
    """It watches the spectrum's shape, new lines in the envelope spectrum, and the level."""
    spectrum = layers.Spectrum()(layers.Standardize()(signal))
    parts = [
        layers.SpectralShape()(layers.BandPowers()(spectrum)),
        familiarity.envelope(signal, spectrum, sample_rate_hz, rpm),
        layers.Level()(signal),
    ]
    embedding = mark(keras.layers.Concatenate(dtype="float32")(parts), EMBEDDING)
    logits = layers.Alarm()(layers.AnomalyScore(name=ANOMALY)(parts))
    return layers.Beside(name="logits")([logits, embedding])
