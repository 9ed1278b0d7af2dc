"""Checks on a signal's samples."""

import numpy as np

from fdkeras.errors import BadSignalError
from fdkeras.recordings.recording import Recording

_CLIPPED_SHARE = 0.002
_CLIPPED_PILE_UP = 4


def check_series(series: np.ndarray, source: str, channel: str) -> None:
    bad = ~(np.abs(series) <= np.finfo(np.float32).max / 4)
    if bad.any():
        raise BadSignalError(
            source,
            f"channel {channel} has {bad.sum()} NaN, infinite or non-numeric values, the first at sample "
            f"{bad.argmax()}. Cut that stretch out, or record it again.",
        )
    if series.min() == series.max():
        raise BadSignalError(source, f"channel {channel} is flat. Check the sensor and its cable.")


def check_length(recording: Recording, window: int) -> None:
    if len(recording.samples) < window:
        rate = recording.sample_rate_hz
        raise BadSignalError(
            recording.name,
            f"it is too short: {len(recording.samples)} samples at {rate:g} Hz, and one window needs "
            f"{window} ({window / rate:.3g} s). Record for longer.",
        )


def is_clipped(series: np.ndarray) -> bool:
    """Whether samples pile up at the highest or lowest value, far more than at the value next to it.

    The comparison keeps a coarse converter, whose every level is well filled, from counting.
    """
    for limit in (series.max(), series.min()):
        at_limit = np.count_nonzero(series == limit)
        if at_limit >= max(_CLIPPED_SHARE * len(series), 8):
            rest = series[series != limit]
            beside = np.count_nonzero(rest == (rest.max() if limit > rest[0] else rest.min()))
            if at_limit > _CLIPPED_PILE_UP * beside:
                return True
    return False


def flat_windows(samples: np.ndarray, window: int) -> np.ndarray:
    """Marks the windows, laid end to end over (time, channels), in which a sensor gave nothing."""
    count = len(samples) // window
    spread = np.ptp(samples[: count * window].reshape(count, window, -1), axis=1)
    # Resampling leaves rounding noise on a flat stretch, so flat is relative to the liveliest window.
    return (spread <= 1e-5 * spread.max(axis=0)).any(axis=1)
