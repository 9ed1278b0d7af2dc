"""The default model, on simulated bearings."""

import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import fdkeras
from fdkeras import FdkerasError
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.reading import Entry
from fdkeras.training.calibration import calibrate, familiar_limit_db, reliability
from fdkeras.training.discriminant import discriminant
from tests.helpers import BEARING_STATES, RATE, bearing, recording, tone, write_tones, write_wav


@pytest.fixture(scope="module")
def fused(fusion_run):
    return fdkeras.load(fusion_run)


def test_it_is_scored_in_folds_and_then_learns_from_everything(fused):
    run = fused.run
    assert (run.model, run.uses_rpm, run.split["name"], run.split["folds"]) == ("fusion", True, "group", 3)
    assert (run.scores["windows"], run.scores["accuracy"]) == (27, 1.0)
    assert all(row["train"] == [[0, 3 * RATE]] for row in run.data["recordings"])


@pytest.mark.parametrize("state", BEARING_STATES)
def test_it_holds_on_another_machine_at_another_speed_and_gain(fused, state):
    assert (
        fused.predict(300 * bearing(state, machine=7, rpm=1100) + 40, sample_rate_hz=RATE, rpm=1100).label
        == state
    )


def test_evaluating_on_the_training_data_gives_the_folds_scores_or_nothing(fused, fusion_run):
    scores = fused.evaluate(fusion_run.parent / "manifest.csv")
    assert (scores["split"]["folds"], scores["confusion"], len(scores["left_out"])) == (
        3,
        fused.run.scores["confusion"],
        9,
    )
    one = Entry(path=str(fusion_run.parent / "normal0.wav"), label="normal", rpm=1500)
    with pytest.raises(FdkerasError, match="Training used all"):
        fused.evaluate(Manifest(name="one", entries=[one]))


def test_a_stretch_of_dead_sensor_is_not_learned_as_its_class(tmp_path):
    write_wav(write_tones(tmp_path, each=2) / "low/gap.wav", np.r_[np.zeros(2 * RATE), tone("low", seed=7)])
    assert fdkeras.train(tmp_path, yamnet="off").run.scores["confusion"] == [[6, 0], [0, 9]]


def test_it_asks_for_the_rpm_that_it_was_trained_with(fused):
    with pytest.raises(FdkerasError, match="--rpm"):
        fused.predict(bearing("normal"), sample_rate_hz=RATE)


def test_a_new_kind_of_signal_is_unfamiliar_and_a_known_one_is_ok(fused):
    predict = partial(fused.predict, sample_rate_hz=RATE, rpm=1500)
    known = bearing("outer_race", seconds=6, seed=5)
    assert predict(known).status == "ok"
    assert predict(np.cumsum(known)).status == "unfamiliar"
    assert "to 7.0 s it is unlike" in predict(np.r_[known, np.diff(known, 6)[:RATE]]).reason


def test_it_can_be_pickled(fused):
    predict = [
        partial(each.predict, sample_rate_hz=RATE, rpm=1500)
        for each in (fused, pickle.loads(pickle.dumps(fused)))
    ]
    assert predict[0](bearing("normal")) == predict[1](bearing("normal"))


def test_two_seconds_a_class_are_enough_even_for_heavy_noise(tmp_path):
    trained = fdkeras.train(write_tones(tmp_path, each=1, seconds=2), yamnet="off")
    assert (trained.run.split["name"], trained.run.yamnet, trained.run.uses_rpm) == ("time", None, False)
    noise = np.random.default_rng(0).normal(0, 0.6, RATE)  # -12 dB
    assert [
        trained.predict(tone(name, 1) + noise, sample_rate_hz=RATE).label for name in trained.labels
    ] == trained.labels


def test_the_folds_score_chance_when_there_is_nothing_to_learn():
    """Each recording has a spectrum of its own, which any leak would recognise."""
    rng = np.random.default_rng(0)
    signals = [np.convolve(rng.normal(size=(4096)), rng.normal(size=16), "same") for _ in range(40)]
    entries = [
        Entry(path=str(at), label="ab"[at % 2], contents=partial(Contents.of_array, x, 512))
        for at, x in enumerate(signals)
    ]
    trained = fdkeras.train(Manifest(name="noise", entries=entries), yamnet="off")
    assert trained.run.scores["accuracy"] < 0.72
    assert (
        np.mean([trained.predict(np.convolve(x, x[:16]), sample_rate_hz=512).status == "ok" for x in signals])
        < 0.2
    )


def test_short_recordings_of_several_channels(stand_in_yamnet, tmp_path):
    for label in ("low", "high"):
        for seed in range(3):
            channels = [tone("low", 0.2, seed=seed + 10 * len(label)), tone(label, 0.2, seed=seed)]
            write_wav(tmp_path / label / f"{seed}.wav", np.transpose(channels))
    run = fdkeras.train(tmp_path, yamnet=stand_in_yamnet, channel="all").run
    assert (run.window, run.channels, run.scores["accuracy"]) == (1600, ["0", "1"], 1.0)


def test_without_yamnet_training_stops_and_names_the_remedies(tones):
    with pytest.raises(FdkerasError, match=r"pass the folder as --yamnet.*--yamnet=off"):
        fdkeras.train(tones)


@pytest.mark.parametrize("width", [5, 200])
def test_the_head_is_linear_discriminant_analysis(width):
    rng, classes = np.random.default_rng(0), np.arange(90) % 3
    features = (
        rng.normal(size=(90, width)) @ rng.normal(size=(width, width)) + rng.normal(size=(3, width))[classes]
    )
    kernel, bias = discriminant(features, classes, shrinkage=1, scaled=False)
    ours = features @ kernel + bias
    theirs = (
        LinearDiscriminantAnalysis("lsqr", shrinkage=0.5).fit(features, classes).decision_function(features)
    )
    ours, theirs = (each - each.mean(axis=1, keepdims=True) for each in (ours, theirs))
    np.testing.assert_allclose(ours / ours.std(), theirs / theirs.std(), atol=1e-5)


def one_window_each(count, **facts):
    return Windows.tile([Segment.whole(recording(str(at), "a", length=9, **facts)) for at in range(count)], 9)


def test_calibration_finds_the_true_temperature_but_doubts_a_single_bearing():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (3000, 3))
    classes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    overconfident = 5 * logits[..., None, None]
    assert calibrate(overconfident, classes, one_window_each(3000)).item() == pytest.approx(0.2, rel=0.1)
    assert calibrate(0.1 * logits[..., None, None], classes, one_window_each(3000, group="one")).item() < 3


def test_a_branch_at_chance_loses_its_say():
    classes, noise = np.arange(400) % 4, np.random.default_rng(0).normal(0, 0.2, (400, 4))
    assert reliability(noise, classes) < 0.1 < 0.9 < reliability(noise + 0.5 * np.eye(4)[classes], classes)


def test_the_familiar_limit_grows_only_as_far_as_answers_stayed_right():
    distance_db, classes = np.tile(np.linspace(1, 9, 800)[:, None], 2), np.zeros(800, int)
    right_within_6_db = np.eye(2)[(distance_db[:, 0] > 6).astype(int)]
    limit = partial(familiar_limit_db, distance_db, classes=classes)
    assert limit(right_within_6_db, windows=one_window_each(800)) == pytest.approx([6, 3], abs=0.1)
    assert limit(right_within_6_db, windows=one_window_each(800, group="one"))[0] < 3.5
    assert limit(1 - right_within_6_db, windows=one_window_each(800)).tolist() == [3, 3]
