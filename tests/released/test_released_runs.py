"""The runs that each release saved must open, answer and export as they did then."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import fdkeras
from fdkeras.export.writing import FORMATS

RATE, RPM = 2000, 1500
FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/*/run.json"))


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def released(request):
    """A run's folder, the loaded run, and each recording with the answer that it got."""
    folder = request.param
    answers = json.loads((folder.parent / "answers.json").read_text())[folder.name]
    with np.load(folder.parent / "recordings.npz") as recordings:
        return folder, fdkeras.load(folder), [(recordings[name], each) for name, each in answers.items()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_it_gives_the_same_answers_also_when_saved_again(released, tmp_path):
    folder, diagnoser, cases = released
    diagnoser.save(tmp_path / "again")
    for each in (diagnoser, fdkeras.load(tmp_path / "again")):
        assert each.page == (folder / "report.html").read_bytes()
        assert each.run.scores == json.loads((folder / "run.json").read_text())["scores"]
        for samples, then in cases:
            now = each.predict(samples, sample_rate_hz=RATE, rpm=RPM)
            assert (now.label, now.status) == (then["label"], then["status"])
            assert now.probabilities == pytest.approx(then["probabilities"], abs=1e-4)
            assert (now.anomaly_score or 0) == pytest.approx(then["anomaly_score"] or 0, rel=1e-4)
            assert now.level_db == pytest.approx(then["level_db"], abs=1e-4)


def test_using_it_changes_no_file(released, tmp_path):
    folder, _, cases = released
    fdkeras.load(shutil.copytree(folder, tmp_path / "run")).predict(cases[0][0], sample_rate_hz=RATE, rpm=RPM)
    assert contents(tmp_path / "run") == contents(folder)


@pytest.mark.parametrize("to", FORMATS)
def test_its_exports_give_the_same_answers(released, to, tmp_path):
    _, diagnoser, cases = released
    export = fdkeras.export.write(diagnoser, tmp_path / "export", to=to)
    windows = np.concatenate([samples for samples, _ in cases]).reshape(-1, diagnoser.run.window, 1)
    rpm = {"rpm": np.full(len(windows), RPM, "f4")} if diagnoser.run.uses_rpm else {}
    expected = [list(window.values()) for _, then in cases for window in then["windows"]]
    found = FORMATS[to].reload(export.path)({"windows": windows} | rpm)
    np.testing.assert_allclose(found["probabilities"], expected, atol=1e-3)
