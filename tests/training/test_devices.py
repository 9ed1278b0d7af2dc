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


def test_multi_gpu_without_a_gpu_is_refused_before_the_data_is_read(monkeypatch):
    monkeypatch.setattr("tensorflow.config.list_logical_devices", lambda kind: [])
    with pytest.raises(fdkeras.FdkerasError, match=r"needs a GPU.*fdkeras\[gpu\]"):
        fdkeras.train("nowhere", model="wdcnn", multi_gpu=True)


def test_gpu_memory_grows_on_demand_unless_the_user_says_otherwise(monkeypatch):
    script = "import os, fdkeras; print(os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])"
    monkeypatch.delenv("TF_FORCE_GPU_ALLOW_GROWTH")
    assert python("-c", script).stdout == "true\n"
    monkeypatch.setenv("TF_FORCE_GPU_ALLOW_GROWTH", "false")
    assert python("-c", script).stdout == "false\n"
