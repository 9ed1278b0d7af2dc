"""One checked recording."""

import dataclasses
import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
import soxr


@dataclass(frozen=True, eq=False, kw_only=True)
class Recording:
    """Finite float32 samples of shape (time, channels), less their mean, and what is known about them.

    `digest` identifies the samples as they were read, whatever the file's name or format, and stays
    the same after resampling. `copy_of` is the digest of a recording that it shares samples with.
    """

    name: str
    samples: np.ndarray
    sample_rate_hz: float
    channels: tuple[str, ...]
    digest: str
    units: tuple[str, ...] = ()  # Each channel's, or empty.
    start: datetime | None = None
    clipped: bool = False
    label: str | None = None
    rpm: float | None = None
    group: str | None = None
    condition: str | None = None
    copy_of: str | None = None
    resampled_from_hz: float | None = None

    @property
    def original_rate_hz(self) -> float:
        return self.resampled_from_hz or self.sample_rate_hz

    @property
    def source(self) -> str:
        """The same for recordings that were cut from one, which a split must keep together."""
        return self.copy_of or self.digest

    @property
    def rms(self) -> float:
        squares = np.einsum("tc,tc->", self.samples, self.samples, dtype=np.float64)
        return float(np.sqrt(squares / self.samples.size))

    def part(self, start: int, stop: int) -> Self:
        digest = hashlib.sha256(f"{self.digest}[{start}:{stop}]".encode()).hexdigest()
        return dataclasses.replace(self, samples=self.samples[start:stop], digest=digest)

    def resampled(self, sample_rate_hz: float) -> Self:
        if sample_rate_hz == self.sample_rate_hz:
            return self
        samples = soxr.resample(self.samples, self.sample_rate_hz, sample_rate_hz)
        return dataclasses.replace(
            self, samples=samples, sample_rate_hz=sample_rate_hz, resampled_from_hz=self.original_rate_hz
        )
