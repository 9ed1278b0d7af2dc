"""Builds a preset as a Keras model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras

from fdkeras.errors import check_positive
from fdkeras.layers.base import dense
from fdkeras.models.presets import find_preset, resolve_options
from fdkeras.models.yamnet_weights import load_into


def build(
    name: str,
    *,
    num_classes: int,
    window: int | None = None,
    channels: int = 1,
    sample_rate_hz: float | None = None,
    dtype: str | None = None,
    yamnet: str | os.PathLike[str] | None = None,
    pretrained: bool = True,
    **options: Any,
) -> keras.Model:
    """Returns a model from raw windows, of shape (batch, window, channels), to float32 logits.

    Args:
        name: A key of `PRESETS`.
        window: Samples in a window. The default is 2,048, or one second for `yamnet`.
        sample_rate_hz: The windows' rate, which only `yamnet` needs.
        dtype: A Keras policy, such as "mixed_bfloat16". The default is Keras's global one.
        yamnet: The folder or TF-Hub handle of YAMNet's weights.
        pretrained: Whether to load those weights.
        options: `depth` and `dropout`, where the model has them, and `unfreeze` for `yamnet`.
    """
    check_positive(num_classes=num_classes, window=window, channels=channels, sample_rate_hz=sample_rate_hz)
    preset, options = find_preset(name), resolve_options(name, options)
    if preset.uses_yamnet:
        options["sample_rate_hz"] = sample_rate_hz
    with _policy(dtype):
        signal = keras.Input(
            (preset.window(sample_rate_hz, window), channels), dtype="float32", name="windows"
        )
        features = preset.builder(signal, **options)
        logits = dense(features.shape[-1], num_classes, dtype="float32", name="logits")(features)
        model = keras.Model(signal, logits, name=name)
    if preset.uses_yamnet and pretrained:
        load_into(model, yamnet)
    return model


@contextmanager
def _policy(dtype: str | None) -> Iterator[None]:
    """Layers take their policy from a Keras global. The caller's is put back."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(dtype or before)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
