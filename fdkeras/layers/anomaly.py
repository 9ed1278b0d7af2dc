"""The layers of the detector that learns from healthy recordings alone."""

from typing import Any

import numpy as np
from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable
from fdkeras.layers.matching import DB_PER_LOG, TEMPLATES, centred, coarse
from fdkeras.layers.spectra import BAND

SHAFT_ORDERS = (1, 2, 3)
THIRD_OCTAVES_HZ = (8, 10, 12.5, 16, 20, 25, 31.5, 40, 50, 63, 80, 100, 125)  # Where shafts turn.
SAME_SPEED = 0.05  # Speeds within this share of each other count as one, as under different loads.
SPEEDS = 8  # How many speeds have limits of their own.
_ORDER_REACH, _THIRD_OCTAVE_REACH, _HANN_REACH_BINS = 0.04, 0.12, 1.5


@serializable
class Level(Float32Layer):
    """Each channel's RMS about its mean, in dB: (batch, channels)."""

    def call(self, x: Tensor) -> Tensor:
        x = x - x[:, :1]
        peak = ops.maximum(ops.max(ops.abs(x), axis=1), 1e-30)
        return DB_PER_LOG * (2 * ops.log(peak) + ops.log(ops.var(x / peak[:, None], axis=1) + 1e-12))


@serializable
class SpectralShape(Float32Layer):
    """`BandPowers` as a coarse spectrum in dB about its mean: (batch, channels * bands)."""

    def call(self, log_powers: Tensor) -> Tensor:
        shape_db = DB_PER_LOG * centred(ops.log(coarse(ops.exp(log_powers))))
        return ops.reshape(shape_db, (-1, shape_db.shape[1] * shape_db.shape[2]))


@serializable
class AnomalyScore(Float32Layer):
    """Takes spectral shape, envelope spectrum and level, and scores them against the nearest healthy state.

    The score is the greatest of three departures, each over its `units`, so the alarm is at 1.
    """

    def build(self, input_shape: list[Shape]) -> None:
        self.states = [
            self.add_weight((TEMPLATES, each[1]), "zeros", trainable=False) for each in input_shape
        ]
        self.units = self.add_weight((3,), "ones", trainable=False, name="units")

    def call(self, parts: list[Tensor]) -> Tensor:
        return self.score(self.departures(parts, self.states), self.units)

    def explain(self, parts: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The departures from the nearest state, over their units, and the dB below the quietest state."""
        scaled = self.departures(parts, self.states) / self.units
        worst = ops.max(scaled, axis=2, keepdims=True)
        nearest = ops.cast(worst <= ops.min(worst, axis=1, keepdims=True), "float32")
        return ops.max(scaled * nearest, axis=1), ops.max(ops.min(self.states[2], axis=0) - parts[2], axis=1)

    @staticmethod
    def score(departures: Tensor, units: Tensor) -> Tensor:
        return ops.min(ops.max(departures / units, axis=2), axis=1)

    @staticmethod
    def departures(parts: list[Tensor], states: list[Tensor]) -> Tensor:
        """From each window to each state, as (batch, states, 3). Of the envelope, only new lines count."""
        shape, envelope, level = (
            ops.expand_dims(part, 1) - state for part, state in zip(parts, states, strict=True)
        )
        new_lines = ops.mean(ops.top_k(ops.relu(envelope), 3)[0], axis=2)
        return ops.stack(
            [ops.sqrt(ops.mean(shape**2, axis=2) + 1e-12), new_lines, ops.max(ops.abs(level), axis=2)], axis=2
        )

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return input_shape[0][:1]


@serializable
class ShaftLines(Float32Layer):
    """The RMS at 1x, 2x and 3x, as (batch, channels, lines). Without rpm, that of each low third octave.

    It takes the `Spectrum` of a standardised window, whose bins are `bin_hz` apart, and the window's `Level`.
    """

    def __init__(self, bin_hz: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.bin_hz = bin_hz

    def call(self, spectrum: Tensor, level_db: Tensor, rpm: Tensor | None = None) -> Tensor:
        size = spectrum.shape[-1] / BAND
        if rpm is None:
            centres_hz, reach = np.array([[THIRD_OCTAVES_HZ]], "f4"), _THIRD_OCTAVE_REACH
            spectrum = spectrum[..., : int(1.2 * THIRD_OCTAVES_HZ[-1] / self.bin_hz) + 4]
        else:
            centres_hz, reach = ops.reshape(rpm, (-1, 1, 1)) * np.array(SHAFT_ORDERS, "f4") / 60, _ORDER_REACH
        # A Hann window, applied to the bins. Without it, strong lines would leak into a weak 1x.
        hann = spectrum[..., 1:-1] - (spectrum[..., :-2] + spectrum[..., 2:]) / 2
        bins_hz = np.arange(1, hann.shape[-1] + 1, dtype="f4")[:, None] * self.bin_hz
        inside = reach * centres_hz + _HANN_REACH_BINS * self.bin_hz - ops.abs(bins_hz - centres_hz)
        weights = ops.clip(inside / self.bin_hz + 0.5, 0, 1)
        powers = ops.sum(ops.expand_dims(ops.sum(hann * hann, axis=1), 3) * ops.expand_dims(weights, 1), 2)
        return ops.sqrt(powers / (0.75 * size) + 1e-12) * ops.expand_dims(
            ops.exp(level_db / (2 * DB_PER_LOG)), 2
        )

    def compute_output_shape(
        self, spectrum_shape: Shape, level_db_shape: Shape, rpm_shape: Shape | None = None
    ) -> Shape:
        return *level_db_shape, len(THIRD_OCTAVES_HZ if rpm_shape is None else SHAFT_ORDERS)


@serializable
class LineScore(Float32Layer):
    """Each of the `ShaftLines` over its limit, in the worst channel.

    A limit holds for a span of speeds. Outside all spans the score is 0, since at another speed a line may
    lie on a resonance or on another tone.
    """

    def build(self, lines_shape: Shape, rpm_shape: Shape | None = None) -> None:
        self.spans_rpm = self.add_weight((2, SPEEDS), "ones", trainable=False, name="spans_rpm")
        self.limits = self.add_weight((SPEEDS, *lines_shape[1:]), "ones", trainable=False, name="limits")

    def call(self, lines: Tensor, rpm: Tensor | None = None) -> Tensor:
        return self.score(lines, rpm, self.spans_rpm, self.limits)

    @staticmethod
    def score(lines: Tensor, rpm: Tensor | None, spans_rpm: Tensor, limits: Tensor) -> Tensor:
        if rpm is None:
            return ops.max(lines / limits[0], axis=1)
        rpm = ops.reshape(rpm, (-1, 1))
        inside = ops.cast(ops.logical_and(rpm >= spans_rpm[0], rpm <= spans_rpm[1]), "float32")
        limit = ops.max(ops.reshape(inside, (-1, SPEEDS, 1, 1)) * limits, axis=1)
        known = ops.max(inside, axis=1, keepdims=True)
        return known * ops.max(lines / (limit + ops.expand_dims(1 - known, 2)), axis=1)

    def compute_output_shape(self, lines_shape: Shape, rpm_shape: Shape | None = None) -> Shape:
        return lines_shape[0], lines_shape[2]


@serializable
class Greatest(Float32Layer):
    """The greatest of a score, of (batch,), and several others, of (batch, n)."""

    def call(self, score: Tensor, others: Tensor) -> Tensor:
        return ops.maximum(score, ops.max(others, axis=1))


@serializable
class Alarm(Float32Layer):
    """Logits of (anomalous, healthy). They cross at a score of 1, and give 80% a tenth to either side."""

    def call(self, score: Tensor) -> Tensor:
        half = 7 * ops.log(score + 1e-6)
        return ops.stack([half, -half], axis=1)
