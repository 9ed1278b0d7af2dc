from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import fdkeras
from tests.helpers import python


def test_two_devices_train_one_model_and_log_it(tones, stand_in_yamnet, tmp_path):
    done = python(Path(__file__).with_name("on_two_devices.py"), tones, stand_in_yamnet, tmp_path)
    assert done.stdout.count("two equal copies") == 2
    for model in ("liteformer", "yamnet"):
        trained = fdkeras.load(tmp_path / model).run
        assert trained.scores["accuracy"] > 0.95
        (logged,) = EventAccumulator(str(tmp_path / "logs" / model / "train")).Reload().Tensors("epoch_loss")
        assert logged.tensor_proto.tensor_content == np.float32(trained.history["loss"][0]).tobytes()


def test_a_closed_form_fit_has_no_use_for_either(tones):
    with pytest.raises(fdkeras.FdkerasError, match="--multi_gpu means nothing"):
        fdkeras.train(tones, multi_gpu=True, yamnet="off")
