"""Linear maps of overlapping frames, which both the resampler and the spectrogram are."""

import numpy as np
from keras import ops

from fdkeras.layers.base import Tensor


def map_frames(x: Tensor, matrix: np.ndarray, *, hop: int, frames: int, lead: int = 0) -> Tensor:
    """Multiplies each frame of (batch, time, channels) by `matrix`, giving (batch * channels, frames, out).

    The first frame starts `lead` zeros before the signal. This is one real convolution, which every
    runtime has, where a complex transform would not export.
    """
    taps = -(-len(matrix) // hop)
    kernel = np.pad(matrix, [(0, taps * hop - len(matrix)), (0, 0)]).reshape(taps, hop, -1)
    length = (frames + taps - 1) * hop
    rows = ops.reshape(ops.transpose(x, (0, 2, 1)), (-1, x.shape[1]))[:, : length - lead]
    rows = ops.pad(rows, [(0, 0), (lead, length - lead - rows.shape[1])])
    return ops.conv(ops.reshape(rows, (-1, length // hop, hop)), kernel.astype(np.float32))
