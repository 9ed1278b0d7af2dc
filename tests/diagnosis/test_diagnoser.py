import shutil

import numpy as np
import pytest
import soxr

import fdkeras
from fdkeras import FdkerasError
from tests.helpers import RATE, tone, write_wav

LOW, HIGH = tone("low", 10, seed=9), tone("high", 10, seed=9)


def test_gain_offset_and_a_higher_rate_change_only_the_level(diagnoser):
    plain = diagnoser.predict(LOW, sample_rate_hz=RATE)
    other = diagnoser.predict(1000 * soxr.resample(LOW, RATE, 44_100) + 5000, sample_rate_hz=44_100)
    assert (plain.label, plain.status) == (other.label, other.status) == ("low", "ok")
    assert other.confidence == pytest.approx(plain.confidence, abs=0.01)
    assert (plain.level_db, other.level_db) == pytest.approx((0, 60), abs=0.2)


def test_the_verdict_is_the_mean_of_the_windows(diagnoser):
    found = diagnoser.predict(LOW, sample_rate_hz=RATE)
    assert [window.start_s for window in found.windows()] == pytest.approx(
        np.r_[np.arange(len(LOW) // 256) * 256, len(LOW) - 256] / RATE
    )
    assert found.confidence == pytest.approx(
        np.mean([window.probabilities["low"] for window in found.windows()][:-1])
    )


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.r_[LOW[: 4 * RATE], HIGH[:RATE], LOW], "from 4.0 to 5.0 s it looks like high"),
        (np.clip(LOW, -0.22, 0.22), "the signal is clipped"),
        (np.r_[LOW[:2560], np.zeros(25_600)], "the signal is flat in 100 of 110 windows"),
    ],
)
def test_doubt_is_not_averaged_away(diagnoser, samples, reason):
    found = diagnoser.predict(samples, sample_rate_hz=RATE)
    assert (found.label, found.status, found.reason) == ("low", "uncertain", reason)


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.ones(RATE), "flat"),
        (np.r_[LOW, np.inf], "NaN"),
        (LOW[:200], "too short"),
        ([], "empty"),
        ("no.wav", "no such"),
    ],
)
def test_a_bad_signal_gets_no_label(diagnoser, samples, reason):
    found = diagnoser.predict(samples, sample_rate_hz=RATE)
    assert (found.label, found.confidence, found.status) == ("", None, "bad_signal")
    assert reason in found.reason


def test_a_recording_without_the_band_or_a_rate_is_refused(diagnoser):
    with pytest.raises(FdkerasError, match="lacks the band"):
        diagnoser.predict(LOW[::2], sample_rate_hz=RATE / 2)
    with pytest.raises(FdkerasError, match="sample rate"):
        diagnoser.predict(LOW)


def test_a_slightly_lower_rate_that_has_the_band_is_taken(diagnoser):
    found = diagnoser.predict(soxr.resample(HIGH, RATE, 7630), sample_rate_hz=7630)
    assert (found.label, found.status) == ("high", "ok")
    with pytest.raises(FdkerasError, match="lacks the band"):
        diagnoser.predict(HIGH, sample_rate_hz=7400)


def test_evaluate_leaves_out_renamed_copies_of_what_was_fitted(diagnoser, tones, tmp_path):
    for path in tones.rglob("*.wav"):
        (tmp_path / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / path.parent.name / f"renamed{path.name}")
    scores = diagnoser.evaluate(tmp_path)
    assert (scores["confusion"], len(scores["left_out"])) == (diagnoser.run.scores["confusion"], 6)
    assert scores["split"]["name"] == "recording"
    for path in tmp_path.rglob("*.wav"):
        if str(path) not in scores["left_out"]:
            path.unlink()
    with pytest.raises(FdkerasError, match="Training used all"):
        diagnoser.evaluate(tmp_path)


def test_evaluate_keeps_only_the_held_out_end_of_a_recording_split_by_time(tmp_path, stand_in_yamnet):
    for label, samples in [("low", LOW), ("high", HIGH)]:
        write_wav(tmp_path / label / "only.wav", samples)
    trained = fdkeras.train(tmp_path, model="yamnet", yamnet=stand_in_yamnet, depth=1, epochs=1)
    scores = trained.evaluate(tmp_path)
    assert (scores["windows"], scores["split"]["name"], len(scores["left_out"])) == (2, "time", 2)


def test_scores_weigh_windows_classes_and_recordings(diagnoser, tmp_path):
    write_wav(tmp_path / "low/right.wav", LOW[: 256 * 30])
    write_wav(tmp_path / "high/right.wav", HIGH[: 256 * 5])
    write_wav(tmp_path / "high/wrong.wav", LOW[-256 * 15 :])
    scores = diagnoser.evaluate(tmp_path)
    assert (scores["confusion"], scores["split"]["name"]) == ([[5, 15], [0, 30]], "new recordings")
    assert (scores["accuracy"], scores["balanced_accuracy"], scores["recording_accuracy"]) == (
        0.7,
        0.625,
        2 / 3,
    )
    write_wav(tmp_path / "other/1.wav", LOW)
    with pytest.raises(FdkerasError, match="doesn't know: other"):
        diagnoser.evaluate(tmp_path)


@pytest.mark.parametrize("rate", [RATE, 44_100])
def test_reading_in_small_blocks_changes_nothing(diagnoser, tmp_path, monkeypatch, rate):
    path = write_wav(
        tmp_path / "a.wav", soxr.resample(np.r_[LOW[:RATE], HIGH[:RATE]], RATE, rate) + 0.3, rate
    )
    whole, done = diagnoser.predict(path), []
    monkeypatch.setattr("fdkeras.recordings.stream._VALUES_PER_BLOCK", 3001)
    (in_blocks,) = diagnoser.predict_all([path], progress=done.append)
    np.testing.assert_allclose(in_blocks.evidence.probabilities, whole.evidence.probabilities, atol=1e-4)
    assert in_blocks.level_db == pytest.approx(whole.level_db)
    assert (len(done) > 5, done[-1], sorted(done)) == (True, 1, done)
