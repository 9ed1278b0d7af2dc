"""How far a window is from what a model has seen."""

from typing import Any

import keras
from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable

LEAST_LIMIT_DB = 3.0  # About what another load does to a coarse spectrum.
_MOST_SPEED_ALLOWANCE = 1.5


@serializable
class Novelty(Float32Layer):
    """The distance from the class that the logits choose, over the `limit_db` of what is familiar.

    A speed outside the `rpm_range` of training moves the spectrum by itself, so it widens the limit by
    the same ratio, up to a half.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        start = keras.initializers.Constant(LEAST_LIMIT_DB)
        self.limit_db = self.add_weight((), start, trainable=False, name="limit_db")
        self.rpm_range = self.add_weight((2,), "ones", trainable=False, name="rpm_range")
        self.built = True

    def call(self, distance_db: Tensor, logits: Tensor, rpm: Tensor | None = None) -> Tensor:
        chosen = ops.cast(logits >= ops.max(logits, axis=1, keepdims=True), "float32")
        novelty = ops.max(distance_db * chosen, axis=1) / self.limit_db
        if rpm is None:
            return novelty
        beyond = ops.maximum(self.rpm_range[0] / rpm, rpm / self.rpm_range[1])
        return novelty / ops.clip(beyond, 1, _MOST_SPEED_ALLOWANCE)

    def compute_output_shape(
        self, distance_db_shape: Shape, logits_shape: Shape, rpm_shape: Shape | None = None
    ) -> Shape:
        return logits_shape[:1]
