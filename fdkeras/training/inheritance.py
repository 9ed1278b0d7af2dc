"""What a new model takes over from the run that it starts from."""

import hashlib
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from fdkeras.layers import YamnetConv

Head = tuple[np.ndarray, np.ndarray]  # Kernel and bias.


@dataclass(frozen=True)
class Parent:
    """A trained model, the labels of its logits, and its run's account of its YAMNet weights."""

    model: keras.Model
    labels: list[str]
    yamnet: dict[str, Any] | None

    def digest(self) -> str:
        return hashlib.sha256(b"".join(each.tobytes() for each in self.model.get_weights())).hexdigest()

    def hand_to_network(self, network: keras.Model, labels: list[str]) -> None:
        """Sets every weight of a network of the same design, except the head's for new labels."""
        *layers, head = (layer for layer in network.layers if layer.weights)
        # The parent also has layers for its sense of the familiar, which is learned anew.
        kinds = {type(layer) for layer in layers}
        ours = (layer for layer in self.model.layers if type(layer) in kinds and layer.name != head.name)
        for new, old in zip(layers, ours, strict=True):
            new.set_weights(old.get_weights())
        known = np.isin(labels, self.labels)
        pairs = zip(self.head(head.name, labels), head.get_weights(), strict=True)
        head.set_weights([np.where(known, old, new) for old, new in pairs])

    def hand_to_fusion(self, fusion: keras.Model) -> None:
        """Sets the frozen layers, so that the parent's heads get the features that they know."""
        for layer in fusion.layers:
            if isinstance(layer, YamnetConv):
                layer.set_weights(self.model.get_layer(layer.name).get_weights())

    def head(self, name: str, labels: list[str]) -> Head:
        """That dense layer's weights for `labels`. One that it doesn't know gets the others' mean score."""
        known = np.isin(labels, self.labels)
        columns = [self.labels.index(label) if label in self.labels else 0 for label in labels]
        kernel, bias = (each[..., columns] * known for each in self.model.get_layer(name).get_weights())
        kernel, bias = (
            (each - each.sum(axis=-1, keepdims=True) / max(known.sum(), 1)) * known for each in (kernel, bias)
        )
        return kernel, bias
