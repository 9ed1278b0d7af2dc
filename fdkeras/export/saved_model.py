"""A SavedModel with a serving signature, which also follows TF-Hub's Reusable SavedModel convention."""

import json
from pathlib import Path

import keras
import tensorflow as tf

from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.export.agreement import Runtime
from fdkeras.export.serving import FACTS_FILE, facts, input_specs, serving_function
from fdkeras.layers.base import Tensor
from fdkeras.models import marks

CONTENTS = (
    *("saved_model.pb", "fingerprint.pb", "assets", "assets.extra", f"assets.extra/{FACTS_FILE}"),
    *("variables", "variables/variables.index", "variables/variables.data-*"),
)


def write(diagnoser: Diagnoser, folder: Path) -> None:
    root = _reusable(diagnoser.model)
    root.features = _reusable(marks.up_to(diagnoser.model, marks.EMBEDDING))
    for name, value in facts(diagnoser).items():
        setattr(root, name, tf.Variable(value, trainable=False, name=name))
    root.serve = serving_function(diagnoser)
    try:
        tf.saved_model.save(root, str(folder), signatures=root.serve)
    except tf.errors.OpError as error:
        raise OSError(error.message) from error
    (folder / "assets.extra").mkdir()
    (folder / "assets.extra" / FACTS_FILE).write_text(json.dumps(facts(diagnoser), indent=1))


def reload(folder: Path) -> Runtime:
    loaded = tf.saved_model.load(str(folder))
    return lambda inputs: {
        name: value.numpy() for name, value in loaded.signatures["serving_default"](**inputs).items()
    }


def _reusable(model: keras.Model) -> tf.__internal__.tracking.AutoTrackable:
    def call(inputs: Tensor, training: bool = False) -> Tensor:
        return model([inputs[name] for name in specs] if len(specs) > 1 else inputs, training=training)

    specs = input_specs(model)
    module = tf.__internal__.tracking.AutoTrackable()  # A tf.Module would not let us set these names.
    module.variables = [variable.value for variable in model.variables]
    module.trainable_variables = [variable.value for variable in model.trainable_variables]
    module.regularization_losses = []
    module.__call__ = tf.function(call, autograph=False)
    for training in (False, True):
        module.__call__.get_concrete_function(specs if len(specs) > 1 else specs["windows"], training)
    return module
