"""The model that `--healthy_only` trains."""

import keras

from fdkeras import layers
from fdkeras.layers.base import Tensor
from fdkeras.layers.fourier import transform_size
from fdkeras.models import familiarity
from fdkeras.models.marks import ANOMALY, EMBEDDING, mark


def detector(
    signal: Tensor, *, rpm: Tensor | None, highest_rpm: float | None, num_classes: int, sample_rate_hz: float
) -> Tensor:
    """It watches the spectrum's shape, new lines in the envelope spectrum, the level and shaft lines."""
    spectrum, level_db = layers.Spectrum()(layers.Standardize()(signal)), layers.Level()(signal)
    parts = [
        layers.SpectralShape()(layers.BandPowers()(spectrum)),
        familiarity.envelope(signal, spectrum, sample_rate_hz, rpm, highest_rpm),
        level_db,
    ]
    to_lines = layers.ShaftLines(sample_rate_hz / transform_size(signal.shape[1]))
    lines = familiarity.with_rpm(to_lines, spectrum, level_db, rpm=rpm)
    score = layers.Greatest(name=ANOMALY)(
        layers.AnomalyScore(name="state_score")(parts),
        familiarity.with_rpm(layers.LineScore(), lines, rpm=rpm),
    )
    embedding = mark(keras.layers.Concatenate(dtype="float32")(parts), EMBEDDING)
    return layers.Beside(name="logits")([layers.Alarm()(score), embedding])
