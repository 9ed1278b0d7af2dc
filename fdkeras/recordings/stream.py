"""A recording's chosen channels, read and checked a block at a time."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import soxr

from fdkeras.errors import BadSignalError, ContentError, FdkerasError
from fdkeras.recordings import limits
from fdkeras.recordings.checks import check_finite, flat_error, is_clipped
from fdkeras.recordings.contents import Series
from fdkeras.recordings.recording import Recording

_VALUES_PER_BLOCK = 1 << 21


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    """Turns whatever goes wrong in reading a file into a `BadSignalError` that names it."""
    try:
        yield
    except ContentError as error:
        raise BadSignalError(name, str(error)) from error
    except FdkerasError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        cause = str(error).strip().rstrip(".") or type(error).__name__
        raise BadSignalError(
            name, f"it can't be read ({cause}). If it is truncated or damaged, copy or save it again."
        ) from error


@dataclass(kw_only=True)
class Stream:
    """`clipped`, `rms` and `share_read` tell of the blocks that have been read so far.

    `doubts` are reasons to distrust any verdict on it.
    """

    name: str
    series: dict[str, Series]
    sample_rate_hz: float
    rpm: float | None
    units: tuple[str, ...] = ()
    start: datetime | None = None
    doubts: tuple[str, ...] = ()
    clipped: bool = False
    rms: float = 0.0
    share_read: float = 0.0

    def __len__(self) -> int:
        return len(next(iter(self.series.values())))

    def whole(self, **facts: Any) -> Recording:
        with reading_errors(self.name):
            limits.check_values(len(self) * len(self.series))
        samples, digest, at = np.empty((len(self), len(self.series)), np.float32), hashlib.sha256(), 0
        for block in self._blocks(digest):
            samples[at : at + len(block)] = block
            at += len(block)
        samples -= samples.mean(axis=0, dtype=np.float64).astype(np.float32)
        return Recording(
            name=self.name,
            samples=samples,
            sample_rate_hz=self.sample_rate_hz,
            channels=tuple(self.series),
            digest=digest.hexdigest(),
            clipped=self.clipped,
            rpm=self.rpm,
            units=self.units,
            start=self.start,
            **facts,
        )

    def windows(
        self, length: int, sample_rate_hz: float, *, overlap: bool = False
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yields starts at that rate, and their windows, of (windows, length, channels).

        They lie end to end, and the last ends with the recording. `overlap` adds one across each join.
        """
        channels = len(self.series)
        resampler = soxr.ResampleStream(self.sample_rate_hz, sample_rate_hz, channels)
        kept, first, done = np.empty((0, channels), np.float32), 0, 0  # `kept` starts at sample `first`.
        for block in self._blocks():
            if sample_rate_hz != self.sample_rate_hz:
                block = resampler.resample_chunk(block, last=self.share_read == 1)
            kept = np.concatenate([kept, block])
            end = first + len(kept)
            starts = np.arange(done, end // length) * length
            if overlap:
                starts = np.union1d(starts, starts[starts > 0] - length // 2)
            if self.share_read == 1 and end > length and end % length:
                across = end // length * length - length // 2
                starts = np.r_[starts, [across] * (overlap and across < end - length), end - length]
            if len(starts := starts.astype(np.int64)):
                yield starts, np.stack([kept[at : at + length] for at in starts - first])
            done = end // length
            last = max(done - 1, 0) * length
            kept, first = kept[last - first :], last

    def _blocks(self, digest: Any = None) -> Iterator[np.ndarray]:
        """Float32 blocks of (time, channels). The first one's mean goes before the cast, for precision."""
        size, channels = _VALUES_PER_BLOCK // len(self.series), len(self.series)
        first, offset, varies, sums = (
            np.empty(0),
            np.empty(0),
            np.zeros(channels, bool),
            np.zeros((2, channels)),
        )
        for start in range(0, len(self), size):
            stop = min(start + size, len(self))
            with reading_errors(self.name):
                rows = np.stack([series[start:stop] for series in self.series.values()], dtype=np.float64)
                if rows.shape[1] < stop - start:
                    raise ValueError("it has fewer samples than its header says")
            for channel, row in zip(self.series, rows, strict=True):
                check_finite(row, self.name, channel, start)
                self.clipped = self.clipped or is_clipped(row)
            if digest:
                digest.update(np.ascontiguousarray(rows.T, "<f4").data)
            if start == 0:
                first, offset = rows[:, :1].copy(), rows.mean(axis=1, keepdims=True)
            varies |= (rows != first).any(axis=1)
            if stop == len(self) and not varies.all():
                raise flat_error(self.name, list(self.series)[varies.argmin()])
            rows -= offset
            sums += rows.sum(axis=1), np.einsum("ct,ct->c", rows, rows)
            self.rms = float(np.sqrt(np.mean(sums[1] / stop - (sums[0] / stop) ** 2)))
            self.share_read = stop / len(self)
            yield np.ascontiguousarray(rows.T, np.float32)
