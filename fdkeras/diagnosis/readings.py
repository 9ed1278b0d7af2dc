"""What a model says of each window. `predict` and every export run this one function."""

from collections.abc import Callable

import keras
import numpy as np
from keras import ops

from fdkeras.diagnosis.run import Run
from fdkeras.layers import AnomalyScore, LineScore
from fdkeras.layers.anomaly import SAME_SPEED, SHAFT_ORDERS, THIRD_OCTAVES_HZ
from fdkeras.layers.base import Tensor
from fdkeras.models import marks

_MAX_SPEED_RATIO = 2.1  # To the nearest speed in training. Speeds in hertz or rad/s lie far beyond it.
_STOPPED_DB = 6.0  # Below the quietest healthy state.


def readings_function(model: keras.Model, run: Run) -> Callable[[Tensor, Tensor], dict[str, Tensor]]:
    """The function takes windows and their rpm, and gives `logits`, `probabilities` and `embeddings`.

    Its `novelties` have a reading for each cause of being unfamiliar, whose limit is 1. A detector adds its
    `anomaly_score`, and the `indicators` that it is the greatest of.
    """
    names = (marks.EMBEDDING, marks.NOVELTY, marks.ENVELOPE_NOVELTY, marks.ANOMALY)
    outputs = {name: model.get_layer(name).output for name in names if marks.has(model, name)}
    if states := marks.find(model, AnomalyScore):
        outputs["parts"] = states.input
    if lines := marks.find(model, LineScore):
        outputs["lines"] = lines.output
    reader = keras.Model(model.input, outputs | {"logits": model.output})

    def readings(windows: Tensor, rpm: Tensor) -> dict[str, Tensor]:
        read = reader([windows, rpm] if run.uses_rpm else windows, training=False)
        causes = {"spectrum": marks.NOVELTY, "envelope": marks.ENVELOPE_NOVELTY}
        novelties = {cause: read[name] for cause, name in causes.items() if name in read}
        found = {"logits": read["logits"], "embeddings": read[marks.EMBEDDING]}
        found["probabilities"] = ops.softmax(read["logits"])
        if run.speeds_rpm:
            distance = ops.min(ops.abs(ops.log(rpm[:, None] / np.array(run.speeds_rpm, "f4"))), axis=1)
            # A detector can't tell what another speed does from what a fault does.
            novelties["speed"] = distance / (SAME_SPEED if states else float(np.log(_MAX_SPEED_RATIO)))
        if states:
            indicators, quieter_db = states.explain(read["parts"])
            novelties["level"] = ops.minimum(quieter_db / _STOPPED_DB, read[marks.ANOMALY])
            found["anomaly_score"] = read[marks.ANOMALY]
            found["indicators"] = ops.concatenate([indicators, read["lines"]], 1) if lines else indicators
        return found | {"novelties": novelties}

    return readings


def indicator_names(run: Run) -> list[str]:
    """What each of a detector's `indicators` is."""
    lines = [f"the line at {order}x the shaft's speed" for order in SHAFT_ORDERS]
    bands = [f"the third octave at {hz:g} Hz" for hz in THIRD_OCTAVES_HZ]
    changes = ["the change in the spectrum's shape", "a new line in the envelope", "the change in level"]
    return changes + (lines if run.uses_rpm else bands)
