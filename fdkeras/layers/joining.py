"""Layers that bring a model's branches together."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from fdkeras.layers.base import Float32Layer, Shape, Tensor, serializable


@serializable
class BranchMix(Float32Layer):
    """Sums the branches' logits, with weights that go from `clean` to `noisy` with the noisiness."""

    def __init__(self, clean: Sequence[float], noisy: Sequence[float], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.clean = list(clean)
        self.noisy = list(noisy)
        start = keras.initializers.Constant([self.clean, self.noisy])
        self.shares = self.add_weight((2, len(clean)), start, trainable=False, name="shares")
        self.built = True

    def call(self, branches: list[Tensor], noisiness: Tensor) -> Tensor:
        shares = (1 - noisiness) * self.shares[0] + noisiness * self.shares[1]
        return ops.sum(ops.stack(branches, axis=2) * ops.expand_dims(shares, 1), axis=2)

    def compute_output_shape(self, branches_shape: list[Shape], noisiness_shape: Shape) -> Shape:
        return branches_shape[0]


@serializable
class Beside(Float32Layer):
    """Passes on its first input. It keeps the others in a saved model whose one output is logits."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        return inputs[0]

    def compute_output_shape(self, input_shape: list[Shape]) -> Shape:
        return input_shape[0]
