import json

import numpy as np
import pytest

import fdkeras
from fdkeras import FdkerasError
from fdkeras.cli.main import main
from tests.helpers import RATE, bearing, write_wav


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    for seed in range(4):
        write_wav(folder / f"Normal/{seed}.wav", bearing("normal", seed=seed))
    write_wav(folder / "worn/0.wav", bearing("inner_race"))
    return folder


@pytest.fixture(scope="module")
def detector(plant):
    return fdkeras.train(plant, healthy_only=True, rpm=1500)


@pytest.mark.parametrize(
    ("samples", "label"),
    [
        (bearing("normal", seed=9) + 7, "healthy"),
        (4 * bearing("normal", seed=9), "anomalous"),
        (bearing("outer_race") * bearing("normal").std() / bearing("outer_race").std(), "anomalous"),
    ],
)
def test_it_counts_level_and_shape_but_not_offset(detector, samples, label):
    found = detector.predict(samples, sample_rate_hz=RATE, rpm=1500)
    assert (found.label, found.status, found.anomaly_score > 1) == (label, "ok", label == "anomalous")


def test_it_learns_from_the_healthy_recordings_and_is_evaluated_on_the_rest(detector, plant):
    assert (len(detector.run.data["recordings"]), detector.run.scores["confusion"]) == (4, [[0, 0], [0, 12]])
    assert detector.evaluate(plant, rpm=1500)["confusion"] == [[3, 0], [0, 0]]


def test_a_higher_false_alarm_rate_lowers_the_threshold(detector, plant, tmp_path, capsys):
    flags = [f"--data={plant / 'Normal'}", "--rpm=1500"]
    assert (
        main(["train", *flags, "--healthy_only", "--false_alarm_rate=0.2", f"--out={tmp_path / 'run'}"]) == 0
    )
    assert "false alarms only" in capsys.readouterr().out
    main(["predict", *flags, f"--run={tmp_path / 'run'}", "--format=json"])
    scores = [row["anomaly_score"] for row in json.loads(capsys.readouterr().out)]
    assert np.all(
        np.greater(scores, [each.anomaly_score for each in detector.predict_all(plant / "Normal", rpm=1500)])
    )


def test_mistakes(plant, tones):
    with pytest.raises(FdkerasError, match="which of high, low is healthy"):
        fdkeras.train(tones, healthy_only=True)
    with pytest.raises(FdkerasError, match="goes with --healthy_only"):
        fdkeras.train(plant, false_alarm_rate=0.1)
    with pytest.raises(FdkerasError, match="at most"):
        fdkeras.train(plant, healthy_only=True, false_alarm_rate=5)
