import numpy as np
import pytest

import fdkeras
from fdkeras.training import fitting

SETTINGS = {
    "model": "liteformer",
    "depth": 1,
    "window": 128,
    "epochs": 2,
    "batch_size": 4,
    "precision": "float32",
}


@pytest.fixture
def interrupted(tones, tmp_path, monkeypatch, log):
    """The --out of a training that was stopped after its first epoch."""

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting._Progress, "on_epoch_end", stop)
        fdkeras.train(tones, out=tmp_path / "run", **SETTINGS)
    assert not (tmp_path / "run").exists()
    return tmp_path / "run"


def test_the_same_call_resumes_and_ends_where_an_unbroken_one_does(interrupted, tones, caplog):
    resumed = fdkeras.train(tones, out=interrupted, **SETTINGS)
    assert "Resuming after epoch 1" in caplog.text
    assert "Epoch 1 of" not in caplog.text
    assert list(interrupted.parent.iterdir()) == [interrupted]
    unbroken = fdkeras.train(tones, **SETTINGS)
    assert resumed.run.history == unbroken.run.history
    for ours, theirs in zip(resumed.model.get_weights(), unbroken.model.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_other_settings_start_afresh(interrupted, tones, caplog):
    fdkeras.train(tones, out=interrupted, **SETTINGS | {"dropout": 0.1})
    assert "Epoch 1 of" in caplog.text
    assert list(interrupted.parent.iterdir()) == [interrupted]
