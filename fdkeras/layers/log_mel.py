"""YAMNet's front end."""

from typing import Any

import numpy as np
from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable
from fdkeras.layers.framing import map_frames

SAMPLE_RATE_HZ = 16_000
PATCH_SAMPLES = 15_600
_FRAME, _HOP, _FFT = 400, 160, 512
_BANDS, _LOWEST_HZ, _HIGHEST_HZ = 64, 125.0, 7500.0
_PATCH_FRAMES, _PATCH_HOP = 96, 48


@serializable
class LogMelPatches(Float32Layer):
    """Turns 16 kHz signals into log-Mel patches, of shape (batch, channels, patches, 96, 64).

    Only whole patches are made. The hub model adds one that is partly silence, which no machine is.
    Frequencies above `up_to_hz` count as silent: a signal from a lower rate has only rounding noise
    there, which the logarithm would magnify.
    """

    def __init__(self, *, up_to_hz: float = _HIGHEST_HZ, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.up_to_hz = up_to_hz

    def call(self, x: Tensor) -> Tensor:
        _, channels, patches, _, _ = self.compute_output_shape(x.shape)
        frames = (patches - 1) * _PATCH_HOP + _PATCH_FRAMES
        transform, mel = _matrices(min(self.up_to_hz, _HIGHEST_HZ))
        real, imaginary = ops.split(map_frames(x, transform, hop=_HOP, frames=frames), 2, axis=-1)
        # The tiny term keeps the root's gradient finite in silence.
        magnitude = ops.reshape(ops.sqrt(real * real + imaginary * imaginary + 1e-20), (-1, len(mel)))
        log_mel = ops.reshape(ops.log(ops.matmul(magnitude, mel) + 0.001), (-1, channels, frames, _BANDS))
        starts = range(0, patches * _PATCH_HOP, _PATCH_HOP)
        return ops.stack([log_mel[:, :, at : at + _PATCH_FRAMES] for at in starts], axis=2)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, length, channels = input_shape
        if length < PATCH_SAMPLES:
            raise ValueError(
                f"One patch needs {PATCH_SAMPLES} samples at 16 kHz, and the input has {length}."
            )
        return batch, channels, (length - PATCH_SAMPLES) // (_PATCH_HOP * _HOP) + 1, _PATCH_FRAMES, _BANDS


def _matrices(up_to_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """The Hann-windowed Fourier transform, for the bins that some band uses, and those bins' Mel weights."""
    bins_hz = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE_HZ)
    bins_hz = bins_hz[(bins_hz > _LOWEST_HZ) & (bins_hz < up_to_hz)]
    at = np.arange(_FRAME)[:, None]
    angle = 2 * np.pi * at * bins_hz / SAMPLE_RATE_HZ
    transform = np.sin(np.pi * at / _FRAME) ** 2 * np.hstack([np.cos(angle), np.sin(angle)])
    edges, step = np.linspace(_mel(_LOWEST_HZ), _mel(_HIGHEST_HZ), _BANDS + 2, retstep=True)
    triangles = np.maximum(0, 1 - np.abs(_mel(bins_hz[:, None]) - edges[1:-1]) / step)
    return transform, triangles.astype(np.float32)


def _mel(hz: float | np.ndarray) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hz) / 700)
