"""The one function that every export holds: raw windows in, each window's verdict out."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.diagnosis.readings import readings_function
from fdkeras.diagnosis.verdict import LEAST_CONFIDENCE
from fdkeras.layers.base import Tensor
from fdkeras.recordings.checks import CLIPPED_PILE_UP, LARGEST_VALUE, fewest_clipped, has_dropout

FACTS_FILE = "fdkeras.json"
_FACTS = ("labels", "sample_rate_hz", "window", "channels", "uses_rpm", "simulated")
STATUSES = ("ok", "uncertain", "unfamiliar", "bad_signal")  # From best to worst.


def facts(diagnoser: Diagnoser) -> dict[str, Any]:
    """What a program must know to feed an export and to read its answers."""
    return {name: getattr(diagnoser.run, name) for name in _FACTS} | {"statuses": list(STATUSES)}


def input_specs(model: keras.Model) -> dict[str, tf.TensorSpec]:
    """`windows` and, if the model takes it, `rpm`."""
    return {each.name: tf.TensorSpec(each.shape, tf.float32, each.name) for each in model.inputs}


def serving_function(diagnoser: Diagnoser, *, text: bool = True) -> tf.types.experimental.PolymorphicFunction:
    """With `text`, it gives the label and the status as strings too, beside their indices."""
    readings, labels = readings_function(diagnoser.model, diagnoser.run), diagnoser.labels

    def serve(*inputs: Tensor) -> dict[str, Tensor]:
        windows, *rpm = inputs
        finite = tf.abs(windows) < LARGEST_VALUE  # False for NaN too.
        windows = tf.where(finite, windows, 0.0)
        alive = tf.reduce_all(finite, (1, 2))
        alive &= tf.reduce_all(tf.reduce_max(windows, 1) > tf.reduce_min(windows, 1), 1)
        for speed in rpm:
            alive &= (speed > 0) & (speed < LARGEST_VALUE)
        read = readings(windows, tf.where(alive, rpm[0], 1.0) if rpm else None)
        probabilities = read["probabilities"] * tf.cast(alive, tf.float32)[:, None]
        doubtful = (tf.reduce_max(probabilities, 1) < LEAST_CONFIDENCE) | _clipped(windows)
        status = tf.cast(doubtful | has_dropout(windows, diagnoser.run.sample_rate_hz, keras.ops), tf.int32)
        for novelty in read["novelties"].values():
            status = tf.where(novelty > 1, STATUSES.index("unfamiliar"), status)
        status = tf.where(alive, status, STATUSES.index("bad_signal"))
        best = tf.where(alive, tf.argmax(probabilities, 1, tf.int32), len(labels))
        outputs = {"probabilities": probabilities, "label_index": best, "status_index": status}
        if text:
            outputs |= {"labels": tf.gather([*labels, ""], best), "status": tf.gather(list(STATUSES), status)}
        return outputs | {name: read[name] for name in ("embeddings", "anomaly_score") if name in read}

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
