"""Envelope spectra, in which a defect's impacts show as lines at the rate that they repeat."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import fft, ndimage, signal

_SEGMENT_TURNS = 64  # Resolves a 64th of an order. Longer recordings are averaged.
MOST_TURNS = 2000  # More would add little, and the speed would drift.


@dataclass(frozen=True, kw_only=True)
class EnvelopeView:
    """One band's envelope spectrum, in dB over its local background."""

    band: str
    frequencies_hz: np.ndarray
    level_db: np.ndarray

    def at(self, hz: np.ndarray) -> np.ndarray:
        return np.interp(hz, self.frequencies_hz, self.level_db, right=0)


def envelope_views(
    samples: np.ndarray, sample_rate_hz: float, shaft_hz: float, highest_hz: float
) -> list[EnvelopeView]:
    """The whole band and its quarters, as they are and whitened, which removes steady tones."""
    length = fft.prev_fast_len(min(len(samples), round(MOST_TURNS / shaft_hz * sample_rate_hz)), real=True)
    spectrum, bin_hz = fft.rfft(samples[:length] / np.abs(samples).max()), sample_rate_hz / length
    edges = np.linspace(0.02 * length, 0.47 * length, 5).astype(int)
    quarters = [(start, stop) for start, stop in pairwise(edges) if (stop - start) * bin_hz > highest_hz]
    views = []
    for whitened, bins in [("", spectrum), (", whitened", spectrum / (np.abs(spectrum) + 1e-20))]:
        for start, stop in [(edges[0], edges[-1]), *quarters]:
            envelope = np.abs(fft.ifft(bins[start:stop], fft.next_fast_len(2 * (stop - start))))
            rate_hz = len(envelope) * bin_hz
            segment = min(len(envelope), round(_SEGMENT_TURNS / shaft_hz * rate_hz))
            hz, power = signal.welch(envelope, rate_hz, nperseg=segment, nfft=2 * segment)
            kept = hz <= min(highest_hz + 2 * shaft_hz, 0.8 * (stop - start) * bin_hz)
            level_db = 10 * np.log10(power[kept] + 1e-30)
            background = ndimage.median_filter(level_db, max(61, round(2 * shaft_hz / hz[1])))
            band = f"{start * bin_hz:.0f} to {stop * bin_hz:.0f} Hz{whitened}"
            views.append(EnvelopeView(band=band, frequencies_hz=hz[kept], level_db=level_db - background))
    return views
