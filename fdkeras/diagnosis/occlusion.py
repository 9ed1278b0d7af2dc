"""What an answer rests on, found by hiding parts of the signal. It works for any model."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import fft, special

_MOMENTS = 16


@dataclass(frozen=True)
class Reliance:
    """The share of its lead over the other classes that an answer loses when each part is hidden."""

    bands: np.ndarray
    moments: np.ndarray


def reliance(
    logits_of: Callable[[np.ndarray], np.ndarray], windows: np.ndarray, answer: int, edges: np.ndarray
) -> Reliance:
    """Hides bands in all of `windows`, of (windows, length, channels), and moments in the first.

    `edges` bound the bands, in cycles a sample.
    """
    length = windows.shape[1]
    windows = windows - windows.mean(axis=1, keepdims=True)
    spectra = fft.rfft(windows, axis=1)
    band_of = np.digitize(fft.rfftfreq(length), edges[1:-1])
    masks = [band_of == band for band in range(len(edges) - 1)]
    blank = _featureless(spectra, masks)

    def lead(batch: np.ndarray) -> np.ndarray:
        logits = logits_of(batch.astype(np.float32))
        return logits[:, answer] - special.logsumexp(np.delete(logits, answer, axis=1), axis=1)

    whole = lead(windows)
    without_band = [
        lead(fft.irfft(np.where(mask[:, None], blank, spectra), length, axis=1)) for mask in masks
    ]
    noise, spoilt = fft.irfft(blank[0], length, axis=0), np.repeat(windows[:1], _MOMENTS, axis=0)
    for at, (start, stop) in enumerate(pairwise(np.linspace(0, length, _MOMENTS + 1).astype(int))):
        spoilt[at, start:stop] = noise[start:stop]
    # A lead near nothing would make any change look decisive.
    return Reliance(
        bands=(whole.mean() - np.mean(without_band, axis=1)) / max(whole.mean(), 1),
        moments=(whole[0] - lead(spoilt)) / max(whole[0], 1),
    )


def _featureless(spectra: np.ndarray, masks: list[np.ndarray]) -> np.ndarray:
    """Noise with no tones, impacts or resonances: as loud as each band's floor, at most the whole floor.

    Silence would not do. No machine has a silent band, so a model's answer to one means nothing.
    """
    sizes = np.abs(spectra)
    floors = np.repeat(np.median(sizes, axis=1, keepdims=True), sizes.shape[1], axis=1)
    for mask in filter(np.any, masks):
        floors[:, mask] = np.minimum(floors[:, mask], np.median(sizes[:, mask], axis=1, keepdims=True))
    real, imaginary = np.random.default_rng(0).standard_normal((2, *spectra.shape))
    return floors * (real + 1j * imaginary) / np.sqrt(np.log(4))  # The median size of that noise.
