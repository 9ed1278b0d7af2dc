import json
from pathlib import Path

import numpy as np
import pytest

import fdkeras
from fdkeras import FdkerasError
from tests.helpers import RATE, bearing, python, tone


def test_exports_serve_and_fine_tune_in_a_fresh_process(run, yamnet_run, fusion_run, tmp_path):
    arguments, expected = [], []
    for diagnoser in map(fdkeras.load, (run, yamnet_run, fusion_run)):
        window, out = diagnoser.run.window, tmp_path / diagnoser.run.model
        low, high = tone("low")[:window], tone("high")[:window]
        if diagnoser.run.uses_rpm:
            low, high = bearing("normal", seconds=1), bearing("inner_race", seconds=1)
        windows = np.stack(
            [40 * low + 3, high, low + 3 * high, np.ones(window), np.r_[low[1:], np.nan]], dtype="f4"
        )
        np.save(f"{out}.npy", windows[..., None])
        fdkeras.export.write(diagnoser, out)
        arguments += [out, f"{out}.npy"]
        expected.append(
            (
                window,
                diagnoser.labels,
                [diagnoser.predict(each, sample_rate_hz=RATE, rpm=1500) for each in windows],
            )
        )

    used = json.loads(python(Path(__file__).with_name("use_saved_model.py"), *arguments).stdout)
    for found, (window, labels, predictions) in zip(used, expected, strict=True):
        assert found["labels"] == [each.label for each in predictions]
        assert found["status"] == [each.status for each in predictions]
        assert found["labels"][:2] + found["status"][3:] == [labels[1], labels[0], "bad_signal", "bad_signal"]
        probabilities = [list(each.probabilities.values()) or [0] * len(labels) for each in predictions]
        np.testing.assert_allclose(found["probabilities"], probabilities, atol=1e-4)
        np.testing.assert_allclose(found["features"], found["embeddings"][:2], atol=1e-4)
        assert (found["facts"], found["regularization_losses"]) == ([labels[0], RATE, window], [])
        assert min(found["losses"]) < 0.4 * found["losses"][0]


def test_an_export_never_replaces_a_run(diagnoser, run):
    with pytest.raises(FdkerasError, match="--overwrite would delete"):
        fdkeras.export.write(diagnoser, run, overwrite=True)


def test_overwrite_replaces_an_export_but_keeps_a_users_file_deep_inside(diagnoser, tmp_path):
    for _ in range(2):
        fdkeras.export.write(diagnoser, tmp_path / "1", overwrite=True)
    for name in ("assets.extra/warmup", "assets/notes.txt", "variables/mine"):
        (own := tmp_path / "1" / name).write_text("mine")
        with pytest.raises(FdkerasError, match=own.name):
            fdkeras.export.write(diagnoser, tmp_path / "1", overwrite=True)
        own.unlink()
