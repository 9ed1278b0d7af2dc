"""A SavedModel with a serving signature, which also follows TF-Hub's Reusable SavedModel convention."""

import json
import os
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.diagnosis.verdict import LEAST_CONFIDENCE
from fdkeras.errors import FdkerasError
from fdkeras.folders import whole_folder
from fdkeras.layers.base import Tensor
from fdkeras.models import marks
from fdkeras.training.inference import Runner

_CONTENTS = ("saved_model.pb", "fingerprint.pb", "variables", "assets", "assets.extra")
_FACTS = ("labels", "sample_rate_hz", "window", "channels", "uses_rpm", "simulated")
_TOLERANCE = 1e-4


def to_saved_model(diagnoser: Diagnoser, out: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Writes the folder `out`, which appears only once it has been reloaded and found to answer alike."""
    model, facts = diagnoser.model, {name: getattr(diagnoser.run, name) for name in _FACTS}
    with whole_folder(Path(out).expanduser(), overwrite=overwrite, contents=_CONTENTS) as folder:
        root = _reusable(model)
        root.features = _reusable(marks.up_to(model, marks.EMBEDDING))
        for name, value in facts.items():
            setattr(root, name, tf.Variable(value, trainable=False, name=name))
        root.serve = _serving_function(model, diagnoser.labels)
        try:
            tf.saved_model.save(root, str(folder), signatures=root.serve)
        except tf.errors.OpError as error:
            raise OSError(error.message) from error
        (folder / "assets.extra").mkdir()
        (folder / "assets.extra" / "fdkeras.json").write_text(json.dumps(facts, indent=1))
        _check_agreement(folder, model)


def _reusable(model: keras.Model) -> tf.__internal__.tracking.AutoTrackable:
    def call(inputs: Tensor, training: bool = False) -> Tensor:
        return model([inputs[name] for name in specs] if len(specs) > 1 else inputs, training=training)

    specs = _specs(model)
    module = tf.__internal__.tracking.AutoTrackable()  # A tf.Module would not let us set these names.
    module.variables = [variable.value for variable in model.variables]
    module.trainable_variables = [variable.value for variable in model.trainable_variables]
    module.regularization_losses = []
    module.__call__ = tf.function(call, autograph=False)
    for training in (False, True):
        module.__call__.get_concrete_function(specs if len(specs) > 1 else specs["windows"], training)
    return module


def _serving_function(model: keras.Model, labels: list[str]) -> tf.types.experimental.PolymorphicFunction:
    reader = marks.readings(model, marks.EMBEDDING, marks.NOVELTY, marks.ANOMALY)

    def serve(*inputs: Tensor) -> dict[str, Tensor]:
        windows, *rpm = inputs
        alive = tf.reduce_all(tf.math.is_finite(windows), (1, 2))
        alive &= tf.reduce_all(tf.reduce_max(windows, 1) > tf.reduce_min(windows, 1), 1)
        for speed in rpm:
            alive &= tf.math.is_finite(speed) & (speed > 0)
        windows = tf.where(alive[:, None, None], windows, 0.0)
        read = reader([windows, tf.where(alive, rpm[0], 1.0)] if rpm else windows, training=False)
        probabilities = tf.where(alive[:, None], tf.nn.softmax(read["logits"]), 0.0)
        status = tf.where(tf.reduce_max(probabilities, 1) >= LEAST_CONFIDENCE, "ok", "uncertain")
        status = tf.where(read.get(marks.NOVELTY, 0) > 1, "unfamiliar", status)
        return {
            "probabilities": probabilities,
            "labels": tf.where(alive, tf.gather(labels, tf.argmax(probabilities, 1)), ""),
            "status": tf.where(alive, status, "bad_signal"),
            "embeddings": read[marks.EMBEDDING],
        } | {name: value for name, value in read.items() if name == marks.ANOMALY}

    return tf.function(serve, input_signature=list(_specs(model).values()), autograph=False)


def _specs(model: keras.Model) -> dict[str, tf.TensorSpec]:
    """`windows` and, if the model takes it, `rpm`."""
    return {each.name: tf.TensorSpec(each.shape, tf.float32, each.name) for each in model.inputs}


def _check_agreement(folder: Path, model: keras.Model) -> None:
    windows = np.random.default_rng(0).standard_normal((3, *model.inputs[0].shape[1:]), np.float32)
    rpm = np.array([600, 1500, 3000], np.float32)
    loaded = tf.saved_model.load(str(folder))
    served = loaded.signatures["serving_default"](**dict(zip(_specs(model), (windows, rpm), strict=False)))
    gap = np.abs(served["probabilities"] - tf.nn.softmax(Runner(model).over([(windows, rpm)]))).max()
    if not gap <= _TOLERANCE:
        raise FdkerasError(
            f"The export differs from the run by {gap:.2g} in probability, so it was not kept."
        )
