"""Compares a window's spectrum with the spectra seen in training, allowing for added white noise."""

import math
from typing import Any

import numpy as np
from keras import ops
from scipy import ndimage

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable

TEMPLATES = 8  # For each class.
DB_PER_LOG = 10 / math.log(10)
_SNRS_DB = np.array([100, 14, 10, 6, 3, 0, -2, -4, -6, -8, -10, -12, -14, -16], np.float32)
_COARSE_BANDS = 48
# How far a band's power wanders under the same conditions; and under others, when lines move as well.
_SAME_DRIFT_DB, _OTHER_DRIFT_DB, _OTHER_BLUR_BANDS = 1.0, 3.0, 1.5
_FULLY_TRUSTED_LEAD = 10
_NOISY_FROM_DB, _NOISY_BY_DB = 3, -5
_LEAST_HEARD = 5.5  # Standard deviations. CWRU's faults at -12 dB stay above 6.5.
_NOISE_DISTANCE_DB = 100


@serializable
class SpectrumMatch(Float32Layer):
    """Takes `BandPowers`, each the mean of `bins_per_band` bins, and tries every template at every SNR,
    both as it is and blurred.

    It returns, for each class, a score from the best likelihood and the least distance in dB between coarse
    spectra; and how noisy the window is, from 0 to 1. The distance is scaled up by as much as the
    noise hides, so that drowning a template never makes it fit. A flat spectrum that white noise alone
    explains as well is far from every template that is not flat.
    """

    def __init__(self, classes: int, bins_per_band: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classes = classes
        self.bins_per_band = bins_per_band

    def build(self, input_shape: Shape) -> None:
        shape = (self.classes, TEMPLATES, *input_shape[1:])
        self.templates = self.add_weight(shape, "zeros", trainable=False, name="templates")

    def call(self, log_powers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.compare(log_powers, ops.convert_to_tensor(self.templates))

    def compare(self, log_powers: Tensor, templates: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        powers = ops.exp(ops.reshape(templates, (-1, *templates.shape[2:])))
        shape = (-1, self.classes, TEMPLATES, len(_SNRS_DB))
        likelihood = ops.maximum(
            self._likelihood(log_powers, *_in_noise(powers), _SAME_DRIFT_DB),
            self._likelihood(log_powers, *_in_noise(_blurred(powers)), _OTHER_DRIFT_DB),
        )
        likelihood = ops.max(ops.reshape(likelihood, shape), axis=(2, 3))
        # Bands aren't independent, so a great lead in likelihood proves far less than it claims.
        scores = -ops.log(1 + (ops.max(likelihood, axis=1, keepdims=True) - likelihood) / _FULLY_TRUSTED_LEAD)
        squares = ops.reshape(self._coarse_squares(log_powers, *_in_noise(powers)), shape)
        distance_db = ops.sqrt(ops.min(squares, axis=3) + 1e-6)
        distance_db += _NOISE_DISTANCE_DB * self._only_noise(log_powers, powers)
        return scores, ops.min(distance_db, axis=2), _noisiness(squares)

    def _only_noise(self, log_powers: Tensor, powers: Tensor) -> Tensor:
        """1 for each of (batch, classes, templates) whose shape the window lacks, even faintly. Else 0."""
        size = log_powers.shape[1] * log_powers.shape[2]
        # A matched filter for each template at -10 dB, in standard deviations of its answer to white noise.
        faint = ops.reshape(centred(ops.log(1 + powers / 10)), (-1, size))
        faint = faint * ops.rsqrt(ops.sum(faint * faint, axis=1, keepdims=True) + 1e-12)
        heard = ops.matmul(ops.reshape(log_powers, (-1, size)), ops.transpose(faint))
        heard = ops.reshape(heard, (-1, self.classes, TEMPLATES)) * (self.bins_per_band - 0.5) ** 0.5
        seen, known = (ops.var(ops.log(coarse(each)), axis=2) for each in (ops.exp(log_powers), powers))
        seen, known = ops.mean(seen, axis=1), ops.reshape(ops.mean(known, axis=1), (self.classes, TEMPLATES))
        flat = ops.cast(4 * ops.reshape(seen, (-1, 1, 1)) < known, "float32")
        return flat * ops.cast(heard < _LEAST_HEARD, "float32")

    def _likelihood(self, log_powers: Tensor, signal: Tensor, expected: Tensor, drift_db: float) -> Tensor:
        variance = float(drift_db / DB_PER_LOG) ** 2 * (signal / expected) ** 2 + 1 / self.bins_per_band
        misfit = _squares(log_powers, ops.log(expected) - variance / 2, 1 / variance)
        return -(misfit + ops.reshape(ops.sum(ops.log(variance), axis=(2, 3)), (-1,))) / 2

    def _coarse_squares(self, log_powers: Tensor, signal: Tensor, expected: Tensor) -> Tensor:
        seen, signal, expected = coarse(ops.exp(log_powers)), coarse(signal), coarse(expected)
        squares = _squares(centred(ops.log(seen)), centred(ops.log(expected)), ops.ones_like(expected))
        visible = ops.reshape(ops.mean((signal / expected) ** 2, axis=(2, 3)), (-1,))
        chance = float(np.sum(_triangles(log_powers.shape[2]) ** 2, axis=0).mean()) / self.bins_per_band
        return DB_PER_LOG**2 * ops.relu(squares / (seen.shape[1] * seen.shape[2]) - chance) / visible

    def compute_output_shape(self, input_shape: Shape) -> tuple[Shape, ...]:
        return (input_shape[0], self.classes), (input_shape[0], self.classes), (input_shape[0], 1)


def _in_noise(powers: Tensor) -> tuple[Tensor, Tensor]:
    """Each template's own part, and its sum with white noise, as (templates, SNRs, channels, bands)."""
    share = (1 / (1 + 10 ** (-_SNRS_DB / 10)))[:, None, None]
    signal = ops.expand_dims(powers / ops.mean(powers, axis=-1, keepdims=True), 1) * share
    return signal, signal + (1 - share)


def _blurred(powers: Tensor) -> Tensor:
    blur = ndimage.gaussian_filter1d(np.eye(powers.shape[-1], dtype=np.float32), _OTHER_BLUR_BANDS)
    return ops.reshape(ops.matmul(ops.reshape(powers, (-1, len(blur))), blur), powers.shape)


def coarse(powers: Tensor) -> Tensor:
    """Means over wide triangular bands, in which a line that moves with the load shows little."""
    means = ops.matmul(ops.reshape(powers, (-1, powers.shape[-1])), _triangles(powers.shape[-1]))
    return ops.reshape(means, (-1, *powers.shape[1:-1], means.shape[-1]))


def _triangles(fine: int) -> np.ndarray:
    count = min(_COARSE_BANDS, fine)
    weights = np.maximum(
        0, 1 - np.abs((np.arange(fine)[:, None] + 0.5) * count / fine - 0.5 - np.arange(count))
    )
    return (weights / weights.sum(axis=0)).astype(np.float32)


def centred(x: Tensor) -> Tensor:
    return x - ops.mean(x, axis=-1, keepdims=True)


def _squares(x: Tensor, centres: Tensor, weights: Tensor) -> Tensor:
    """The weighted sum of squares from each row of `x` to each centre, as matrix products."""
    size = x.shape[1] * x.shape[2]
    x, centres, weights = (ops.reshape(each, (-1, size)) for each in (x, centres, weights))
    cross = ops.matmul(x * x, ops.transpose(weights)) - 2 * ops.matmul(x, ops.transpose(centres * weights))
    return cross + ops.sum(centres * centres * weights, axis=1)


def _noisiness(squares: Tensor) -> Tensor:
    """Noise counts only if it explains the window far better than a clean template does."""
    by_snr = ops.min(squares, axis=(1, 2)) + 1
    depth = np.clip((_NOISY_FROM_DB - _SNRS_DB) / (_NOISY_FROM_DB - _NOISY_BY_DB), 0, 1)
    clean = ops.min(by_snr[:, : np.count_nonzero(depth == 0)], axis=1, keepdims=True)
    return ops.max(depth * ops.clip((0.8 - by_snr / clean) / 0.3, 0, 1), axis=1, keepdims=True)
