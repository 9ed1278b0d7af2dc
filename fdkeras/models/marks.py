"""Named points in a model that training and export look for."""

import keras

from fdkeras.layers.base import Tensor

EMBEDDING = "embedding"  # The vector that describes a window, before the head.
FROZEN = "frozen"  # Nothing before this point learns, so training computes it once.
POWERS = "band_powers"
MATCH = "match"
NOVELTY = "novelty"  # Above 1, a window is unlike anything in training.
ANOMALY = "anomaly_score"  # Above 1, the healthy-only detector raises its alarm.


def mark(x: Tensor, name: str) -> Tensor:
    return keras.layers.Identity(name=name, dtype="float32")(x)


def has(model: keras.Model, name: str) -> bool:
    return any(layer.name == name for layer in model.layers)


def readings(model: keras.Model, *names: str) -> keras.Model:
    """The model with a dictionary of outputs: its logits, and those of the named points that it has."""
    marked = {name: model.get_layer(name).output for name in names if has(model, name)}
    return keras.Model(model.input, {"logits": model.output} | marked)


def up_to(model: keras.Model, name: str) -> keras.Model:
    return keras.Model(model.input, model.get_layer(name).output)


def after(model: keras.Model, name: str) -> keras.Model:
    return keras.Model(model.get_layer(name).output, model.output)
