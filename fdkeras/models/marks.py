"""Named points in a model that training and export look for."""

import keras

from fdkeras.layers.base import Tensor

EMBEDDING = "embedding"  # The vector that describes a window, before the head.
FROZEN = "frozen"  # Nothing before this point learns, so training computes it once.


def mark(x: Tensor, name: str) -> Tensor:
    return keras.layers.Identity(name=name, dtype="float32")(x)


def up_to(model: keras.Model, name: str) -> keras.Model:
    return keras.Model(model.input, model.get_layer(name).output)


def after(model: keras.Model, name: str) -> keras.Model:
    return keras.Model(model.get_layer(name).output, model.output)
