"""Named points in a model that training and export look for."""

import keras

from fdkeras.layers.base import Tensor

EMBEDDING = "embedding"  # The vector that describes a window, before the head.
FROZEN = "frozen"  # Nothing before this point learns, so training computes it once.
POWERS = "band_powers"
MATCH = "match"
NOVELTY = "novelty"  # Above 1, a window is unlike anything in training.
ENVELOPE_NOVELTY = "envelope_novelty"  # Above 1, it has stronger impacts than its class had in training.
ANOMALY = "anomaly_score"  # Above 1, the healthy-only detector raises its alarm.


def mark(x: Tensor, name: str) -> Tensor:
    return keras.layers.Identity(name=name, dtype="float32")(x)


def has(model: keras.Model, name: str) -> bool:
    return any(layer.name == name for layer in model.layers)


def find[Kind: keras.Layer](model: keras.Model, kind: type[Kind]) -> Kind | None:
    return next((layer for layer in model.layers if isinstance(layer, kind)), None)


def up_to(model: keras.Model, name: str) -> keras.Model:
    return keras.Model(model.input, model.get_layer(name).output)


def after(model: keras.Model, name: str) -> keras.Model:
    return keras.Model(model.get_layer(name).output, model.output)
