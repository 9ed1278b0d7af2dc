import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

import fdkeras
from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.diagnosis.scores import Answers
from fdkeras.report import breakdown, model_charts
from fdkeras.report.data_warnings import data_warnings
from tests.helpers import RATE, recording, tone, write_wav
from tests.report.pages import text_of


def test_a_network_s_page_has_its_curves_and_a_held_out_map(run):
    text = text_of(run / "report.html")
    assert "100.0% of 186 held-out windows are right 34% to 100% 95% range, from 2 recordings" in text
    assert "Split: recording. Test recordings may come from the same bearings" in text
    assert "the training data and the validation data" in text
    assert "120 held-out windows, placed" in text
    assert "Simulated" not in text


def test_fusion_s_page_has_its_folds_and_says_that_its_map_is_of_training_data(fusion_run):
    text = text_of(fusion_run / "report.html")
    assert "of 27 held-out windows are right 43% to 100% 95% range, from 3 groups" in text
    assert "so these windows are training data" in text
    assert text.count("multiples of shaft speed") == 3


def test_the_page_goes_wherever_the_run_does(diagnoser, run, tmp_path):
    pickle.loads(pickle.dumps(diagnoser)).save(tmp_path / "copy")
    assert (tmp_path / "copy/report.html").read_bytes() == (run / "report.html").read_bytes()


def test_a_later_save_writes_the_page_and_a_failure_to_draw_loses_nothing_else(tmp_path):
    for seed in range(2):
        write_wav(tmp_path / f"ok/{seed}.wav", np.c_[tone("low", 1, seed=seed), tone("high", 1, seed=seed)])
    detector = fdkeras.train(tmp_path / "ok", healthy_only=True, window=1024, channel="all")
    detector.save(tmp_path / "run")
    assert "the score tells of false alarms only" in text_of(tmp_path / "run/report.html")

    detector = fdkeras.Diagnoser(detector.model, detector.run)
    detector.draw_page = lambda _: 1 / 0
    detector.save(tmp_path / "run", overwrite=True)
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == [
        "fingerprints.npy",
        "model.keras",
        "run.json",
    ]


def test_evaluate_writes_a_page_that_replaces_nothing_and_stays_out_of_the_run(
    command, run, tmp_path, monkeypatch
):
    write_wav(tmp_path / "new/low/mislabelled.wav", tone("high", 0.1, seed=9))
    (tmp_path / "evaluation-1.html").write_text("mine")
    monkeypatch.chdir(shutil.copytree(run, tmp_path / "run"))
    status, _, err = command("evaluate", "--run=.", "--data=../new")
    assert (status, err) == (0, f"Saved the report as {tmp_path / 'evaluation-2.html'}.\n")
    text = text_of(tmp_path / "evaluation-2.html")
    assert "The worst mistakes" in text
    assert "Not tested. The score says nothing of high" in text
    assert (tmp_path / "evaluation-1.html").read_text() == "mine"
    assert len(list((tmp_path / "run").iterdir())) == 4


@pytest.mark.parametrize(
    ("out", "message"), [("old.html", "--overwrite"), ("old.html/new.html", "Can't write")]
)
def test_a_bad_destination_is_refused_before_the_data_is_read(diagnoser, tmp_path, out, message):
    (tmp_path / "old.html").touch()
    with pytest.raises(fdkeras.FdkerasError, match=message):
        fdkeras.report.of_evaluation(diagnoser, "nowhere", tmp_path / out)


def test_the_breakdown_and_the_calibration():
    recordings = [
        recording("a.wav", "a", 200, condition="cold"),
        recording("b.wav", "b", 200, condition="cold"),
        recording("c.wav", "b", 200, condition="hot"),
    ]
    of_b = np.array([0.05, 0.05, 0.95, 0.35, 0.35, 0.05])
    answers = Answers(
        Windows.tile(list(map(Segment.whole, recordings)), 100), np.c_[1 - of_b, of_b], ["a", "b"]
    )
    conditions = breakdown.parts(answers, lambda each: each.condition)
    assert [(each.first.condition, each.recordings, each.accuracy) for each in conditions] == [
        ("hot", 1, 0),
        ("cold", 2, 0.75),
    ]
    assert [(each.recording.name, each.start) for each in breakdown.worst_windows(answers)] == [
        ("c.wav", 100),
        ("b.wav", 100),
    ]
    assert breakdown.by_class(answers.scores())[1] == {
        "windows": 4,
        "recall": 0.25,
        "precision": 1,
        "taken_for": 0,
    }
    assert model_charts.calibration(answers).gap == pytest.approx((4 * 0.2 + 2 * 0.65) / 6)


@pytest.mark.parametrize(
    ("change", "rate_hz", "headings"),
    [
        ({}, RATE, []),
        ({"digest": "1"}, RATE, ["One recording in a class"]),
        ({}, 2 * RATE, ["Mixed sample rates"]),
        ({"clipped": True}, RATE, ["Clipping in 1 recording"]),
        ({"samples": np.ones((60_000, 1))}, RATE, ["Imbalance"]),
    ],
)
def test_warnings(change, rate_hz, headings):
    first, *others = (recording(str(at), label) for at, label in enumerate("aabb"))
    dataset = Dataset(
        manifest=Manifest(name="data", entries=[]),
        recordings=[replace(first, resampled_from_hz=rate_hz, **change), *others],
    )
    assert [heading for heading, _ in data_warnings(dataset, ["a", "b"], str)] == headings
    assert (
        "c repeats d"
        in dict(data_warnings(replace(dataset, copies=[("c", "d")]), ["a", "b"], str))["Duplicates"]
    )
