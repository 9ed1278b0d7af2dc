"""A window's spectrum, and the two things that an analyst reads from it."""

from typing import Any

import numpy as np
from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable
from fdkeras.layers.fourier import transform, transform_size

BAND = 0.44  # Above this share of the rate, a signal shows its anti-alias filter more than its machine.
_MOST_BANDS, _FEWEST_BINS_PER_BAND = 256, 4
_TAPER = 0.025  # The share of a window that fades in, and out.

_CELLS_PER_ORDER, _LOWEST_ORDER, _HIGHEST_ORDER = 8, 0.5, 22
_CELLS = int((_HIGHEST_ORDER - _LOWEST_ORDER) * _CELLS_PER_ORDER)
_FEWEST_LOOKS, _MOST_LOOKS = 8, 1024
_MOST_ENVELOPES, _NARROWEST_ENVELOPE_HZ, _HIGHEST_ENVELOPE_HZ = 4, 1200, 4000
_RPM_FOR_HERTZ = 1800  # Without a speed, the cells are those of this one: 15 to 660 Hz.


@serializable
class Spectrum(Float32Layer):
    """Real and imaginary parts, as (batch, 2, channels, bins), from 0 Hz up to `band` times the rate."""

    def __init__(self, *, band: float = BAND, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.band = band

    def call(self, x: Tensor) -> Tensor:
        length, (_, _, channels, bins) = x.shape[1], self.compute_output_shape(x.shape)
        edge = np.minimum(np.arange(length) + 0.5, np.arange(length, 0, -1) - 0.5) / (_TAPER * length)
        taper = np.sin(np.pi / 2 * np.minimum(edge, 1), dtype=np.float32) ** 2 / length**0.5
        rows = ops.reshape(ops.transpose(x, (0, 2, 1)), (-1, length)) * taper
        parts = transform(rows, None, at_least=length, bins=bins)
        return ops.stack([ops.reshape(part, (-1, channels, bins)) for part in parts], axis=1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, length, channels = input_shape
        return batch, 2, channels, max(2, int(self.band * transform_size(length)))


@serializable
class BandPowers(Float32Layer):
    """The log power of up to 256 equal bands of a `Spectrum`, over their mean: (batch, channels, bands)."""

    def call(self, spectrum: Tensor) -> Tensor:
        _, channels, bands = self.compute_output_shape(spectrum.shape)
        width = self.bins_per_band(spectrum.shape)
        power = ops.sum(ops.square(spectrum[..., 1 : 1 + bands * width]), axis=1)
        power = ops.mean(ops.reshape(power, (-1, channels, bands, width)), axis=-1)
        return ops.log(power / (ops.mean(power, axis=-1, keepdims=True) + 1e-20) + 1e-6)

    def bins_per_band(self, input_shape: Shape) -> int:
        bins = input_shape[-1] - 1
        return min(bins, max(_FEWEST_BINS_PER_BAND, -(-bins // _MOST_BANDS)))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, _, channels, bins = input_shape
        return batch, channels, (bins - 1) // self.bins_per_band(input_shape)


@serializable
class EnvelopeSpectrum(Float32Layer):
    """How far the envelope's spectrum stands above its background, in eighths of an order from 0.5 to 22.

    It takes a `Spectrum` whose bins are `bin_hz` apart, and optionally the rpm, as (batch,). Up to four
    bands are demodulated and count equally, so it doesn't matter which resonance a defect rings.
    Each eighth is read at `looks` frequencies, and `looks_for` tells how many miss no line.
    """

    def __init__(self, bin_hz: float, looks: int = _FEWEST_LOOKS, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.bin_hz = bin_hz
        self.looks = looks

    @staticmethod
    def looks_for(bin_hz: float, highest_rpm: float | None) -> int:
        """Enough to lie half a bin apart at that speed, and a bin apart at twice it."""
        cell_hz = (highest_rpm or _RPM_FOR_HERTZ) / 60 / _CELLS_PER_ORDER
        return int(np.clip(np.ceil(2 * cell_hz / bin_hz), _FEWEST_LOOKS, _MOST_LOOKS))

    def call(self, spectrum: Tensor, rpm: Tensor | None = None) -> Tensor:
        channels = spectrum.shape[2]
        lines, line_hz = self._lines(spectrum)
        orders = _LOWEST_ORDER + np.arange(_CELLS * self.looks, dtype="f4") / _CELLS_PER_ORDER / self.looks
        rpm = ops.ones_like(spectrum[:, 0, 0, 0]) * _RPM_FOR_HERTZ if rpm is None else rpm
        at = ops.round(ops.reshape(rpm, (-1, 1, 1)) * (orders / 60 / line_hz))
        in_reach = ops.cast(at < lines.shape[-1], "float32")
        at = ops.cast(ops.clip(at, 1, lines.shape[-1] - 1), "int32")
        looks = ops.take_along_axis(lines, ops.tile(at, (1, lines.shape[1], 1)), axis=2) + 1e-12
        background = ops.sum(ops.log(looks) * in_reach, 2, keepdims=True) / (
            ops.sum(in_reach, 2, keepdims=True) + 1e-6
        )
        looks = in_reach * looks / ops.exp(background)
        looks = ops.reshape(looks, (-1, channels, lines.shape[1] // channels, _CELLS, self.looks))
        return ops.reshape(
            ops.log(1 + ops.max(ops.mean(looks, axis=2), axis=-1) / 2), (-1, channels * _CELLS)
        )

    def _lines(self, spectrum: Tensor) -> tuple[Tensor, float]:
        """Each band's envelope power spectrum, of (batch, channels * bands, lines), and its spacing."""
        channels, bins = spectrum.shape[2:]
        first = bins // 22  # Shaft harmonics fill the lowest part.
        bands = int(np.clip((bins - first) * self.bin_hz // _NARROWEST_ENVELOPE_HZ, 1, _MOST_ENVELOPES))
        width = (bins - first) // bands
        real, imaginary = (
            ops.reshape(spectrum[:, at, :, first : first + bands * width], (-1, width)) for at in (0, 1)
        )
        # A forward transform gives the band's analytic signal backwards in time, with the same spectrum.
        steps = transform_size(3 * width // 2)
        real, imaginary = transform(real, imaginary, at_least=3 * width // 2, bins=steps)
        faded = int(1.5 * _TAPER * steps) + 1
        envelope = ops.sqrt(real * real + imaginary * imaginary + 1e-20)[:, faded:-faded]
        envelope = envelope / ops.mean(envelope, axis=1, keepdims=True) - 1
        line_hz = self.bin_hz * steps / transform_size(2 * steps)
        count = int(min(_HIGHEST_ENVELOPE_HZ, 0.75 * width * self.bin_hz) / line_hz)
        real, imaginary = transform(envelope, None, at_least=2 * steps, bins=count)
        return ops.reshape(real * real + imaginary * imaginary, (-1, channels * bands, count)), line_hz

    def compute_output_shape(self, spectrum_shape: Shape, rpm_shape: Shape | None = None) -> Shape:
        return spectrum_shape[0], spectrum_shape[2] * _CELLS
