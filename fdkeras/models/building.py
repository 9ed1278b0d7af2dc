"""Builds a preset as a Keras model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras

from fdkeras.errors import FdkerasError, check_positive
from fdkeras.layers.base import dense
from fdkeras.models.presets import find_preset, resolve_options, takes_rpm, uses_yamnet
from fdkeras.models.yamnet_weights import load_into


def build(
    name: str,
    *,
    num_classes: int,
    window: int | None = None,
    channels: int = 1,
    sample_rate_hz: float | None = None,
    with_rpm: bool = False,
    highest_rpm: float | None = None,
    dtype: str | None = None,
    yamnet: str | os.PathLike[str] | None = None,
    pretrained: bool = True,
    **options: Any,
) -> keras.Model:
    """Returns a model from raw windows, of shape (batch, window, channels), to float32 logits.

    Args:
        name: A key of `PRESETS`.
        window: Samples in a window. The default is 2,048, or one second for `yamnet` and `fusion`.
        sample_rate_hz: The windows' rate, which only those two need.
        with_rpm: Whether `fusion` takes each window's rpm, of shape (batch,), as a second input.
        highest_rpm: The fastest speed in training, so that the envelope is read finely enough there.
        dtype: A Keras policy, such as "mixed_bfloat16". The default is Keras's global one.
        yamnet: The folder or TF-Hub handle of YAMNet's weights, or "off" for `fusion` without them.
        pretrained: Whether to load those weights.
        options: The model's own, such as `depth` and `dropout`. `PRESETS` lists them.
    """
    check_positive(num_classes=num_classes, window=window, channels=channels, sample_rate_hz=sample_rate_hz)
    preset, options = find_preset(name), resolve_options(name, options, yamnet)
    if with_rpm and not takes_rpm(name, options):
        raise FdkerasError(f"{name} takes no rpm. Only fusion's envelope branch does.")
    if preset.by_second:
        options["sample_rate_hz"] = sample_rate_hz
    with _policy(dtype):
        signal = keras.Input(
            (preset.window(sample_rate_hz, window), channels), dtype="float32", name="windows"
        )
        rpm = keras.Input((), dtype="float32", name="rpm") if with_rpm else None
        if preset.whole:
            logits = preset.builder(
                signal, rpm=rpm, highest_rpm=highest_rpm, num_classes=num_classes, **options
            )
        else:
            features = preset.builder(signal, **options)
            logits = dense(features.shape[-1], num_classes, dtype="float32", name="logits")(features)
        model = keras.Model([signal, rpm] if with_rpm else signal, logits, name=name)
    if uses_yamnet(name, options) and pretrained:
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
