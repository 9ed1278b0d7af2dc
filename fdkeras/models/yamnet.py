"""Transfer from the audio network YAMNet.

Brusa, Delprete and Di Maggio, "Deep transfer learning for machine diagnosis: from sound and music
recognition to bearing fault detection", Applied Sciences 11, 11663 (2021).
"""

import keras

from fdkeras import layers
from fdkeras.errors import FdkerasError
from fdkeras.layers.base import Tensor
from fdkeras.layers.log_mel import PATCH_SAMPLES, SAMPLE_RATE_HZ
from fdkeras.models.marks import EMBEDDING, FROZEN, mark
from fdkeras.models.yamnet_weights import load_into

# Stride and filters. The first layer is a plain convolution, and the others are separable.
_LAYERS = (
    *((2, 32), (1, 64), (2, 128), (1, 128), (2, 256), (1, 256), (2, 512)),
    *((1, 512),) * 5,
    *((2, 1024), (1, 1024)),
)
FULL_DEPTH = len(_LAYERS)
_RMS = 0.1  # A usual level for the audio that YAMNet learned from.
_BAND = 0.44  # The share of a signal's rate up to which the resampler lets it through.
_LOWEST_RATE_HZ = 500  # Any lower, and next to nothing is left above YAMNet's 125 Hz.


def yamnet(
    signal: Tensor, *, sample_rate_hz: float, depth: int, unfreeze: int, dropout: float, paper_scaling: bool
) -> Tensor:
    """`paper_scaling` scales windows to [-1, 1] and leaves the features unscaled, as the paper does."""
    if sample_rate_hz < _LOWEST_RATE_HZ:
        raise FdkerasError(f"YAMNet needs a rate of {_LOWEST_RATE_HZ} Hz or more. Choose another --model.")
    x = layers.Standardize()(signal)
    x = layers.Resample(sample_rate_hz, SAMPLE_RATE_HZ)(x)
    # Again, so that energy above YAMNet's band doesn't set the level.
    x = layers.Standardize(level=1.0 if paper_scaling else _RMS, by_peak=paper_scaling)(x)
    x = layers.LogMelPatches(up_to_hz=_BAND * sample_rate_hz, name="log_mel")(x)
    x = _features(x, depth, unfreeze)
    if not paper_scaling:
        x = layers.FeatureScaling()(x)
    return keras.layers.Dropout(dropout, dtype="float32")(x)


def yamnet_backbone(
    yamnet: str | None = None, *, depth: int = FULL_DEPTH, unfreeze: int = 0, window: int = PATCH_SAMPLES
) -> keras.Model:
    """Pretrained YAMNet for batches of 16 kHz windows. At full depth it gives the hub model's embedding."""
    signal = keras.Input((window, 1), dtype="float32")
    patches = layers.LogMelPatches(name="log_mel")(signal)
    model = keras.Model(signal, _features(patches, depth, unfreeze), name="yamnet_backbone")
    load_into(model, yamnet)
    return model


def _features(patches: Tensor, depth: int, unfreeze: int) -> Tensor:
    if not 0 <= unfreeze <= depth <= FULL_DEPTH or depth < 1:
        raise FdkerasError(
            f"YAMNet needs a depth from 1 to {FULL_DEPTH}, and unfreeze from 0 to the depth. "
            f"They are {depth} and {unfreeze}."
        )
    x = keras.layers.Reshape((*patches.shape[1:], 1), dtype="float32")(patches)
    frozen = depth - unfreeze
    for number, (stride, filters) in enumerate(_LAYERS[:depth], start=1):
        if number == frozen + 1:
            x = mark(x, FROZEN)
        learns, name = number > frozen, f"layer_{number}"
        if number == 1:
            x = layers.YamnetConv(filters, 3, stride=stride, trainable=learns, name=name)(x)
        else:
            x = layers.YamnetConv(None, 3, stride=stride, trainable=learns, name=f"{name}_depthwise")(x)
            x = layers.YamnetConv(filters, 1, trainable=learns, name=name)(x)
    x = layers.MapPooling(keep_bands=depth < FULL_DEPTH)(x)
    return mark(x if unfreeze else mark(x, FROZEN), EMBEDDING)
