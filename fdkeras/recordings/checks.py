"""Checks on a signal's samples."""

from typing import Any

import numpy as np

from fdkeras.errors import BadSignalError
from fdkeras.recordings.recording import Recording

LARGEST_VALUE = float(np.finfo(np.float32).max / 4)
CLIPPED_PILE_UP = 4
_DROPOUT_S, _DROPOUT_SAMPLES = 0.002, 16
_DROPOUT_SHARE = 0.01  # Between the impacts of badly damaged bearings, the share stays above 0.06.


def check_finite(series: np.ndarray, source: str, channel: str, start: int = 0) -> None:
    if (bad := ~(np.abs(series) < LARGEST_VALUE)).any():
        raise BadSignalError(
            source,
            f"channel {channel} has NaN, infinite, missing or non-numeric values, the first at sample "
            f"{start + bad.argmax()}. Cut that stretch out, or record it again.",
        )


def flat_error(source: str, channel: str) -> BadSignalError:
    return BadSignalError(source, f"channel {channel} is flat. Check the sensor and its cable.")


def check_length(recording: Recording, window: int) -> None:
    if len(recording.samples) < window:
        raise short_error(recording.name, len(recording.samples), window, recording.sample_rate_hz)


def short_error(source: str, samples: int, window: int, rate_hz: float) -> BadSignalError:
    return BadSignalError(
        source,
        f"it is too short: {samples} samples at {rate_hz:g} Hz, and one window needs {window} "
        f"({window / rate_hz:.3g} s). Record for longer.",
    )


def fewest_clipped(samples: int) -> float:
    return max(0.002 * samples, 8)


def is_clipped(series: np.ndarray) -> bool:
    """Whether samples pile up at the highest or lowest value, far more than at the value next to it.

    The comparison keeps a coarse converter, whose every level is well filled, from counting.
    """
    for limit in (series.max(), series.min()):
        at_limit = np.count_nonzero(series == limit)
        if fewest_clipped(len(series)) <= at_limit < len(series):
            rest = series[series != limit]
            beside = np.count_nonzero(rest == (rest.max() if limit > rest[0] else rest.min()))
            if at_limit > CLIPPED_PILE_UP * beside:
                return True
    return False


def flat_windows(ranges: np.ndarray, widest: np.ndarray) -> np.ndarray:
    """Marks the windows in which a sensor gave nothing, from their ranges, of (windows, channels)."""
    # Resampling leaves rounding noise on a flat stretch, so flat is relative to the recording's `widest`.
    return (ranges <= 1e-5 * widest).any(axis=1)


def has_dropout(windows: Any, sample_rate_hz: float, ops: Any = np) -> Any:
    """Marks the windows, of (windows, length, channels), in which a channel stands still for a moment.

    Loggers fill lost samples with zeros, the last value or a straight line. An export passes `keras.ops`.
    """
    _, length, channels = windows.shape
    frame = min(max(_DROPOUT_SAMPLES, round(_DROPOUT_S * sample_rate_hz)), length - 1)
    used = (length - 1) // frame * frame
    steps = ops.transpose(ops.abs(windows[:, 1 : used + 1] - windows[:, :used]), (0, 2, 1))
    sums = ops.matmul(ops.reshape(steps, (-1, frame)), np.ones((frame, 1), np.float32))  # Faster than a sum.
    motion = ops.reshape(sums, (-1, channels, used // frame))
    return ops.any(ops.min(motion, axis=2) < _DROPOUT_SHARE * ops.mean(motion, axis=2), axis=1)
