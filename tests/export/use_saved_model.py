"""Serves and fine-tunes exports as their user would, without fdkeras. Takes pairs of folder and windows."""

import json
import sys

import numpy as np
import tensorflow as tf
import tensorflow_hub as hub


def fine_tune(folder, windows):
    """Teaches the export the opposite of its labels."""
    layer = hub.KerasLayer(folder, trainable=True)
    targets = tf.argmin(layer(windows), axis=1)

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(
                tf.nn.sparse_softmax_cross_entropy_with_logits(targets, layer(windows, training=True))
            )
        gradients, _ = tf.clip_by_global_norm(tape.gradient(loss, layer.trainable_variables), 1.0)
        for variable, gradient in zip(layer.trainable_variables, gradients, strict=True):
            variable.assign_sub(0.05 * gradient)
        return loss

    return [float(step()) for _ in range(40)]


def use(folder, windows):
    model = hub.load(folder)
    inputs = {"windows": windows} | ({"rpm": np.full(len(windows), 1500, "f4")} if model.uses_rpm else {})
    served = model.signatures["serving_default"](**inputs)
    first_two = {name: each[:2] for name, each in inputs.items()} if model.uses_rpm else windows[:2]
    return {
        **{name: [each.decode() for each in served[name].numpy()] for name in ("labels", "status")},
        **{name: served[name].numpy().tolist() for name in ("probabilities", "embeddings")},
        "features": model.features(first_two).numpy().tolist(),
        "facts": [model.labels.numpy()[0].decode(), float(model.sample_rate_hz), int(model.window)],
        "regularization_losses": list(model.regularization_losses),
        "losses": fine_tune(folder, first_two),
    }


if __name__ == "__main__":
    found = [use(folder, np.load(file)) for folder, file in zip(sys.argv[1::2], sys.argv[2::2], strict=True)]
    assert "fdkeras" not in sys.modules
    print(json.dumps(found))
