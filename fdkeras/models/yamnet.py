"""Transfer from the audio network YAMNet.

Brusa, Delprete and Di Maggio, "Deep transfer learning for machine diagnosis: from sound and music
recognition to bearing fault detection", Applied Sciences 11, 11663 (2021).
"""

import keras

from fdkeras import layers
from fdkeras.errors import FdkerasError
from fdkeras.layers.base import Tensor
from fdkeras.layers.log_mel import PATCH_SAMPLES, SAMPLE_RATE_HZ
from fdkeras.layers.spectra import BAND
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
_LOWEST_RATE_HZ = 500  # Any lower, and next to nothing is left above YAMNet's 125 Hz.


def yamnet(
    signal: Tensor,
    *,
    sample_rate_hz: float,
    depth: int,
    unfreeze: int,
    dropout: float,
    masks: bool,
    paper_scaling: bool,
) -> Tensor:
    """`paper_scaling` scales windows to [-1, 1] and leaves the features unscaled, as the paper does.

    With `masks`, training caches the patches and not deeper maps, so that it can mask them anew each time.
    """
    x = _features(_patches(signal, sample_rate_hz, paper_scaling), depth, unfreeze, cache_patches=masks)
    if not paper_scaling:
        x = layers.FeatureScaling()(x)
    return keras.layers.Dropout(dropout, dtype="float32")(x)


def early_maps(signal: Tensor, sample_rate_hz: float) -> Tensor:
    """The frozen maps of layers 4 and 6, averaged over time."""
    x, pooled = _patches(signal, sample_rate_hz, paper_scaling=False), []
    for number in range(1, 7):
        x = _layer(x, number, learns=False)
        if number in (4, 6):
            pooled.append(layers.MapPooling()(x))
    return keras.layers.Concatenate(dtype="float32")(pooled)


def yamnet_backbone(
    yamnet: str | None = None, *, depth: int = FULL_DEPTH, unfreeze: int = 0, window: int = PATCH_SAMPLES
) -> keras.Model:
    """Pretrained YAMNet for batches of 16 kHz windows. At full depth it gives the hub model's embedding."""
    signal = keras.Input((window, 1), dtype="float32")
    shaped = keras.layers.Reshape((window, 1), dtype="float32")(signal)  # So that (window,) is taken too.
    patches = _as_images(layers.LogMelPatches(name="log_mel")(shaped))
    model = keras.Model(signal, _features(patches, depth, unfreeze), name="yamnet_backbone")
    load_into(model, yamnet)
    return model


def _patches(signal: Tensor, sample_rate_hz: float, paper_scaling: bool) -> Tensor:
    if sample_rate_hz < _LOWEST_RATE_HZ:
        raise FdkerasError(
            f"YAMNet needs a rate of {_LOWEST_RATE_HZ} Hz or more. For fusion, pass --yamnet=off."
        )
    x = layers.Resample(sample_rate_hz, SAMPLE_RATE_HZ)(layers.Standardize()(signal))
    if x.shape[1] < PATCH_SAMPLES:
        x = layers.RepeatTo(PATCH_SAMPLES)(x)
    # Again, so that energy above YAMNet's band doesn't set the level.
    x = layers.Standardize(level=1.0 if paper_scaling else _RMS, by_peak=paper_scaling)(x)
    return _as_images(layers.LogMelPatches(up_to_hz=BAND * sample_rate_hz, name="log_mel")(x))


def _as_images(patches: Tensor) -> Tensor:
    return keras.layers.Reshape((*patches.shape[1:], 1), dtype="float32")(patches)


def _features(x: Tensor, depth: int, unfreeze: int, cache_patches: bool = False) -> Tensor:
    if not 0 <= unfreeze <= depth <= FULL_DEPTH or depth < 1:
        raise FdkerasError(
            f"YAMNet needs a depth from 1 to {FULL_DEPTH}, and unfreeze from 0 to the depth. "
            f"They are {depth} and {unfreeze}."
        )
    cached = 0 if cache_patches else depth - unfreeze
    for number in range(1, depth + 1):
        x = _layer(mark(x, FROZEN) if number == cached + 1 else x, number, learns=number > depth - unfreeze)
    x = layers.MapPooling(keep_bands=depth < FULL_DEPTH)(x)
    return mark(mark(x, FROZEN) if cached == depth else x, EMBEDDING)


def _layer(x: Tensor, number: int, *, learns: bool) -> Tensor:
    (stride, filters), name = _LAYERS[number - 1], f"layer_{number}"
    if number == 1:
        return layers.YamnetConv(filters, 3, stride=stride, trainable=learns, name=name)(x)
    x = layers.YamnetConv(None, 3, stride=stride, trainable=learns, name=f"{name}_depthwise")(x)
    return layers.YamnetConv(filters, 1, trainable=learns, name=name)(x)
