"""One checked recording."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr


@dataclass(frozen=True, eq=False, kw_only=True)
class Recording:
    """Finite float32 samples of shape (time, channels), less their mean, and what is known about them.

    `digest` identifies the samples as they were read, whatever the file's name or format, and stays
    the same after resampling.
    """

    name: str
    samples: np.ndarray
    sample_rate_hz: float
    channels: tuple[str, ...]
    digest: str
    clipped: bool = False
    label: str | None = None
    rpm: float | None = None
    group: str | None = None
    condition: str | None = None

    @property
    def rms(self) -> float:
        squares = np.einsum("tc,tc->", self.samples, self.samples, dtype=np.float64)
        return float(np.sqrt(squares / self.samples.size))

    def resampled(self, sample_rate_hz: float) -> Self:
        if sample_rate_hz == self.sample_rate_hz:
            return self
        samples = soxr.resample(self.samples, self.sample_rate_hz, sample_rate_hz)
        return dataclasses.replace(self, samples=samples, sample_rate_hz=sample_rate_hz)
