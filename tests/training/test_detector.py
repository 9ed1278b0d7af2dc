import json
from functools import partial

import numpy as np
import pytest

import fdkeras
from fdkeras import FdkerasError
from fdkeras.cli.main import main
from fdkeras.datasets.manifest import of_recordings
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
    assert ("times its limit" in found.reason) == (label == "anomalous")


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


def with_line(samples, hz, amplitude):
    return samples + amplitude * samples.std() * np.sin(2 * np.pi * hz * np.arange(len(samples)) / RATE)


def trained_on(recordings, tmp_path, **settings):
    for at, samples in enumerate(recordings):
        write_wav(tmp_path / f"{at}.wav", samples)
    return fdkeras.train(tmp_path, healthy_only=True, **settings)


@pytest.mark.parametrize(("seconds", "knocked"), [(1, 1), (1, 2), (4, 1), (4, 6)])
def test_knocks_in_training_do_not_blind_it(seconds, knocked, tmp_path, log):
    healthy, at = [bearing("normal", seconds=seconds, seed=seed) for seed in range(12)], np.arange(800)
    for samples in healthy[:knocked]:
        samples[2000:2800] += 100 * samples.std() * np.exp(-at / 100) * np.sin(at)
    found = trained_on(healthy, tmp_path, rpm=1500).predict(
        bearing("outer_race"), sample_rate_hz=RATE, rpm=1500
    )
    assert (found.label, found.anomaly_score > 2) == ("anomalous", True)
    assert "a knock" in log.text


def test_a_load_that_only_one_recording_has_is_healthy_and_does_not_blind_it(tmp_path):
    healthy = [bearing("normal", seed=seed) * (1 if seed else 10) for seed in range(8)]
    predict = partial(trained_on(healthy, tmp_path).predict, sample_rate_hz=RATE)
    assert [predict(gain * bearing("normal", seed=9)).label for gain in (1, 3, 10)] == [
        "healthy",
        "anomalous",
        "healthy",
    ]


@pytest.mark.parametrize(
    ("rpm", "hz", "reason"),
    [
        (1500, 25.4, "the line at 1x"),
        (1500, 50.8, "the line at 2x"),
        (None, 25.4, "the third octave at 25 Hz"),
    ],
)
def test_it_names_a_shaft_line_that_hardly_changes_the_level(rpm, hz, reason, tmp_path):
    noise = [with_line(np.random.default_rng(seed).normal(size=4 * RATE), hz, 0.05) for seed in range(9)]
    predict = partial(trained_on(noise[1:], tmp_path, rpm=rpm).predict, sample_rate_hz=RATE, rpm=rpm)
    healthy, unbalanced = predict(noise[0]), predict(with_line(noise[0], hz, 0.25))
    assert (healthy.label, healthy.status, healthy.reason) == ("healthy", "ok", "")
    assert (unbalanced.label, unbalanced.status) == ("anomalous", "ok")
    assert unbalanced.reason.startswith(reason)


def test_a_new_speed_and_a_stopped_machine_are_unfamiliar(detector):
    predict = partial(detector.predict, sample_rate_hz=RATE)
    faster, stopped = (
        predict(2 * bearing("normal", rpm=1800), rpm=1800),
        predict(bearing("normal") / 30, rpm=1500),
    )
    assert (faster.status, stopped.status) == ("unfamiliar", "unfamiliar")
    assert faster.reason.startswith("its speed of 1800 rpm is unlike any in training (1500 rpm)")
    assert "machine is stopped" in stopped.reason


def test_a_shaft_line_is_compared_only_at_a_like_speed(tmp_path):
    """A tone at 50 Hz is no line of the shaft at 1,200 rpm, and its 2x at 1,500."""
    noise = [with_line(np.random.default_rng(seed).normal(size=3 * RATE), 50, 0.3) for seed in range(5)]
    found = trained_on(noise[1:], tmp_path, rpm=1200).predict(noise[0], sample_rate_hz=RATE, rpm=1500)
    assert (found.label, found.status) == ("healthy", "unfamiliar")


def test_no_envelope_line_falls_between_two_looks_at_a_high_speed(tmp_path):
    noise, turns = np.random.default_rng(0).normal(size=(5, 2 * RATE)), np.arange(2 * RATE) / RATE * 200
    predict = partial(trained_on(noise[1:], tmp_path, rpm=12_000).predict, sample_rate_hz=RATE, rpm=12_000)
    faults = (
        noise[0] * (1 + 0.9 * np.cos(2 * np.pi * order * turns)) for order in np.linspace(3.05, 3.066, 5)
    )
    scores = [predict(each).anomaly_score for each in faults]
    assert min(scores) > max(1, 0.8 * max(scores))


def test_real_unbalance_is_flagged_and_other_healthy_records_are_not(real_data):
    healthy, given = sorted((real_data / "rotor/healthy").iterdir()), {"sample_rate_hz": 2560, "rpm": 1264}
    trained = fdkeras.train(of_recordings(healthy[:10]), healthy_only=True, **given)
    assert {each.label for each in trained.predict_all(healthy[10:], **given)} == {"healthy"}
    for found in trained.predict_all(real_data / "rotor/unbalance_1", **given):
        assert (found.label, "1x" in found.reason) == ("anomalous", True)
