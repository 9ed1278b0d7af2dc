"""How far a window is from what a model has seen."""

from typing import Any

import keras
import numpy as np
from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable

LEAST_LIMIT_DB = 3.0  # About what another load does to a coarse spectrum.
_MOST_SPEED_ALLOWANCE = 1.5
_LEAST_HEIGHT_MARGIN = 0.6  # Three times what chance does to the highest lines of noise.


@serializable
class Novelty(Float32Layer):
    """The distance from the class that the logits choose, over the `limit_db` of what is familiar.

    A speed outside the `rpm_range` of training moves the spectrum by itself, so it widens the limit by
    the same ratio, up to a half. Given the number of `classes`, each has a limit of its own.
    """

    def __init__(self, classes: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classes = classes
        start = keras.initializers.Constant(LEAST_LIMIT_DB)
        self.limit_db = self.add_weight(
            (classes,) if classes else (), start, trainable=False, name="limit_db"
        )
        self.rpm_range = self.add_weight((2,), "ones", trainable=False, name="rpm_range")
        self.built = True

    def call(self, distance_db: Tensor, logits: Tensor, rpm: Tensor | None = None) -> Tensor:
        novelty = _of_best_class(distance_db / self.limit_db, logits)
        if rpm is None:
            return novelty
        beyond = ops.maximum(self.rpm_range[0] / rpm, rpm / self.rpm_range[1])
        return novelty / ops.clip(beyond, 1, _MOST_SPEED_ALLOWANCE)

    def compute_output_shape(
        self, distance_db_shape: Shape, logits_shape: Shape, rpm_shape: Shape | None = None
    ) -> Shape:
        return logits_shape[:1]


@serializable
class EnvelopeNovelty(Float32Layer):
    """The height of the strongest lines of an `EnvelopeSpectrum`, over the chosen class's `limits`.

    A damaged bearing on another machine can have the broad spectrum of a healthy one on this. Its impacts
    give it away. Where the lines lie doesn't count, so this holds at any speed and for any bearing.
    """

    def build(self, envelope_shape: Shape, logits_shape: Shape) -> None:
        self.limits = self.add_weight(logits_shape[1:], "ones", trainable=False, name="limits")

    def call(self, envelope: Tensor, logits: Tensor) -> Tensor:
        return _of_best_class(self.height(envelope)[:, None] / self.limits, logits)

    def adapt(self, envelope: np.ndarray, classes: np.ndarray) -> None:
        """Sets each class's limit a quarter above the heights of its training windows."""
        heights = np.asarray(self.height(envelope))
        usual = np.array([np.quantile(heights[classes == at], 0.98) for at in range(self.limits.shape[0])])
        self.limits.assign(usual + np.maximum(usual / 4, _LEAST_HEIGHT_MARGIN))

    @staticmethod
    def height(envelope: Tensor) -> Tensor:
        return ops.mean(ops.top_k(envelope, 3)[0], axis=1)

    def compute_output_shape(self, envelope_shape: Shape, logits_shape: Shape) -> Shape:
        return logits_shape[:1]


def _of_best_class(values: Tensor, logits: Tensor) -> Tensor:
    return ops.max(values * ops.cast(logits >= ops.max(logits, axis=1, keepdims=True), "float32"), axis=1)
