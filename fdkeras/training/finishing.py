"""Gives a network that gradient descent has trained its calibration and its sense of the familiar."""

import keras

from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import Windows
from fdkeras.models import marks
from fdkeras.models.familiarity import with_novelty
from fdkeras.training.calibration import calibrate, familiar_limit_db
from fdkeras.training.inference import Runner
from fdkeras.training.templates import spectrum_templates

_MOST_REMEMBERED, _MOST_CALIBRATING = 2000, 400


def finish(
    network: keras.Model, split: Split, labels: list[str], *, sample_rate_hz: float, share_of_band: float
) -> keras.Model:
    """The validation side sets the temperature and the limit. Neither changes any window's label."""
    model = with_novelty(network, sample_rate_hz=sample_rate_hz, share_of_band=share_of_band)
    match, length = model.get_layer(marks.MATCH), network.input_shape[1]
    train = Windows.tile(split.train, length).by_class_at_most(_MOST_REMEMBERED).live()
    lines = model.get_layer(marks.ENVELOPE_NOVELTY)
    powers, envelope = Runner(keras.Model(model.input, [match.input, lines.input[0]]))(train)
    lines.adapt(envelope, train.classes(labels))
    match.templates.assign(spectrum_templates(powers, train.classes(labels), train.owners))
    if split.validation:
        held = Windows.tile(split.validation, length).by_class_at_most(_MOST_CALIBRATING).live()
        logits, distance_db = Runner(keras.Model(model.input, [network.output, match.output[1]]))(held)
        classes, head = held.classes(labels), model.get_layer("logits")
        factor = calibrate(logits[..., None, None], classes, held).item()
        head.set_weights([factor * each for each in head.get_weights()])
        model.get_layer(marks.NOVELTY).limit_db.assign(familiar_limit_db(distance_db, logits, classes, held))
    return model
