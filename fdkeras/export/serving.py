"""The one function that every export holds: raw windows in, each window's verdict out."""

from typing import Any, get_args

import keras
import numpy as np
import tensorflow as tf

from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.diagnosis.verdict import LEAST_CONFIDENCE, Status
from fdkeras.layers.base import Tensor
from fdkeras.models import marks
from fdkeras.recordings.checks import CLIPPED_PILE_UP, LARGEST_VALUE, fewest_clipped

FACTS_FILE = "fdkeras.json"
_FACTS = ("labels", "sample_rate_hz", "window", "channels", "uses_rpm", "simulated")
_STATUSES = get_args(Status)  # From best to worst.


def facts(diagnoser: Diagnoser) -> dict[str, Any]:
    """What a program must know to feed an export and to read its answers."""
    return {name: getattr(diagnoser.run, name) for name in _FACTS}


def input_specs(model: keras.Model) -> dict[str, tf.TensorSpec]:
    """`windows` and, if the model takes it, `rpm`."""
    return {each.name: tf.TensorSpec(each.shape, tf.float32, each.name) for each in model.inputs}


def serving_function(diagnoser: Diagnoser) -> tf.types.experimental.PolymorphicFunction:
    """Its text comes from tables alone, because LiteRT can gather strings but can't choose between them."""
    reader = marks.readings(diagnoser.model, marks.EMBEDDING, marks.NOVELTY, marks.ANOMALY)
    labels = diagnoser.labels

    def serve(*inputs: Tensor) -> dict[str, Tensor]:
        windows, *rpm = inputs
        finite = tf.abs(windows) < LARGEST_VALUE  # False for NaN too.
        windows = tf.where(finite, windows, 0.0)
        alive = tf.reduce_all(finite, (1, 2))
        alive &= tf.reduce_all(tf.reduce_max(windows, 1) > tf.reduce_min(windows, 1), 1)
        for speed in rpm:
            alive &= (speed > 0) & (speed < LARGEST_VALUE)
        read = reader([windows, tf.where(alive, rpm[0], 1.0)] if rpm else windows, training=False)
        probabilities = tf.nn.softmax(read["logits"]) * tf.cast(alive, tf.float32)[:, None]
        doubtful = (tf.reduce_max(probabilities, 1) < LEAST_CONFIDENCE) | _clipped(windows)
        status = tf.cast(doubtful, tf.int32)
        if marks.NOVELTY in read:
            status = tf.where(read[marks.NOVELTY] > 1, _STATUSES.index("unfamiliar"), status)
        best = tf.argmax(probabilities, 1, tf.int32)
        return {
            "probabilities": probabilities,
            "labels": tf.gather([*labels, ""], tf.where(alive, best, len(labels))),
            "status": tf.gather(list(_STATUSES), tf.where(alive, status, _STATUSES.index("bad_signal"))),
            "embeddings": read[marks.EMBEDDING],
        } | {name: value for name, value in read.items() if name == marks.ANOMALY}

    return tf.function(serve, input_signature=list(input_specs(diagnoser.model).values()), autograph=False)


def _clipped(windows: Tensor) -> Tensor:
    """`checks.is_clipped` for each window of (batch, time, channels)."""

    def highest(rows: Tensor) -> tuple[Tensor, Tensor]:
        marked = tf.cast(rows >= tf.reduce_max(rows, 2, keepdims=True), tf.float32)
        return marked, tf.reduce_sum(marked, 2)

    rows = tf.transpose(windows, (0, 2, 1))
    both_ways = tf.concat([rows, -rows], 1)
    at_limit, piled = highest(both_ways)
    _, beside = highest(both_ways - at_limit * np.float32(2 * LARGEST_VALUE))
    return tf.reduce_any((piled >= fewest_clipped(windows.shape[1])) & (piled > CLIPPED_PILE_UP * beside), 1)
