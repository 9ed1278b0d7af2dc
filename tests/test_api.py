import json
import random
import shutil

import keras
import numpy as np
import pytest
import soxr
import tensorflow as tf
from scipy.io import loadmat

import fdkeras
from fdkeras import FdkerasError
from tests.helpers import RATE, tone, write_tones, write_wav

TINY = {"model": "liteformer", "depth": 1, "window": 256, "epochs": 1}


def test_a_run_records_what_it_was_made_from(run):
    record = json.loads((run / "run.json").read_text())
    assert (record["format_version"], record["labels"], record["sample_rate_hz"]) == (
        2,
        ["high", "low"],
        RATE,
    )
    assert (record["split"]["name"], record["scores"]["accuracy"]) == ("recording", 1.0)
    sides = [
        [side for side in ("train", "validation", "test") if row[side]]
        for row in record["data"]["recordings"]
    ]
    assert sorted(sides) == [["test"]] * 2 + [["train"]] * 4 + [["validation"]] * 2


@pytest.mark.parametrize("precision", ["float32", "mixed_bfloat16", "mixed_float16"])
def test_every_precision_gives_a_float32_run_with_the_right_labels(tones, tmp_path, precision):
    fdkeras.train(tones, out=tmp_path / "run", precision=precision, batch_size=8, **TINY)
    loaded = fdkeras.load(tmp_path / "run")
    assert loaded.run.precision == precision
    assert {layer.compute_dtype for layer in loaded.model.layers} == {"float32"}
    assert [
        loaded.predict(tone(name, seed=9), sample_rate_hz=RATE).label for name in loaded.labels
    ] == loaded.labels


def test_the_seed_decides_the_weights_and_test_data_does_not(tmp_path):
    data = write_tones(tmp_path / "data")
    first = fdkeras.train(data, seed=3, batch_size=8, **TINY)
    for at, row in enumerate(row for row in first.run.data["recordings"] if row["test"]):
        write_wav(tmp_path / row["path"], np.random.default_rng(at).normal(0, 0.1, 3 * RATE))
    second = fdkeras.train(data, seed=3, batch_size=8, **TINY)
    assert first.run.scores["accuracy"] > second.run.scores["accuracy"]
    for ours, theirs in zip(first.model.get_weights(), second.model.get_weights(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_unfreezing_trains_the_last_layers_only(tones, stand_in_yamnet):
    settings = {"model": "yamnet", "yamnet": stand_in_yamnet, "depth": 3, "epochs": 1, "batch_size": 2}
    tuned = fdkeras.train(tones, unfreeze=1, **settings).model
    original = fdkeras.models.yamnet_backbone(stand_in_yamnet, depth=3)
    same = {
        name: np.array_equal(tuned.get_layer(name).kernel, original.get_layer(name).kernel)
        for name in ("layer_2", "layer_3_depthwise", "layer_3")
    }
    assert same == {"layer_2": True, "layer_3_depthwise": False, "layer_3": False}
    np.testing.assert_array_equal(tuned.get_layer("layer_3").mean, original.get_layer("layer_3").mean)


@pytest.mark.parametrize(
    ("spoil", "settings", "message"),
    [
        (lambda data: shutil.rmtree(data / "low"), {}, "only one class"),
        (lambda data: write_wav(data / "low/x.wav", np.zeros(RATE)), {}, r"x\.wav: channel 0 is flat"),
        (lambda data: write_wav(data / "low/x.wav", np.r_[tone("low"), np.nan]), {}, r"x\.wav: .* NaN"),
        (lambda data: write_wav(data / "low/x.wav", tone("low", 0.01)), {}, r"x\.wav: it is too short"),
        (lambda data: np.save(data / "low/x.npy", tone("low", seed=8)), {}, "--sample_rate_hz"),
        (lambda data: None, {"model": "lightformer"}, "Unknown model 'lightformer'.*liteformer"),
        (lambda data: None, {"recipe": "best"}, "Unknown recipe for liteformer"),
        (lambda data: None, {"precision": "half"}, "Unknown precision"),
        (lambda data: None, {"split": "group"}, "Can't split class high, low by group"),
        (lambda data: None, {"model": "wdcnn"}, "no option depth"),
        (lambda data: None, {"epochs": 0}, "epochs must be above zero"),
    ],
)
def test_bad_input_is_refused_before_training(tmp_path, monkeypatch, spoil, settings, message):
    monkeypatch.setattr("fdkeras.api.learn", lambda *_, **__: pytest.fail("Training began."))
    spoil(write_tones(tmp_path / "data"))
    with pytest.raises(FdkerasError, match=message):
        fdkeras.train(tmp_path / "data", out=tmp_path / "run", **TINY | settings)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_an_existing_out_is_refused_before_the_data_is_read(run):
    with pytest.raises(FdkerasError, match="already exists"):
        fdkeras.train("nowhere", out=run)


def test_yamnet_on_cwru(real_data, tmp_path):
    diagnoser = fdkeras.train(
        "cwru", data_dir=real_data / "cwru", model="yamnet", yamnet=real_data / "yamnet"
    )
    assert diagnoser.run.scores["accuracy"] >= 0.99
    assert diagnoser.run.data["missing_files"] == ["100.mat"]
    samples = loadmat(real_data / "cwru/222.mat")["X222_DE_time"]
    raw = diagnoser.predict(real_data / "cwru/222.mat", sample_rate_hz=12_000)
    wav = diagnoser.predict(
        write_wav(tmp_path / "222.wav", soxr.resample(samples, 12_000, 48_000) / 9, 48_000)
    )
    assert raw.label == wav.label == "B021"
    assert wav.confidence == pytest.approx(raw.confidence, abs=0.01)


def test_unreadable_and_short_files_are_listed_together(tmp_path):
    write_wav(write_tones(tmp_path) / "low/short.wav", tone("low", 0.01))
    (tmp_path / "high/junk.mat").write_text("junk")
    with pytest.raises(FdkerasError, match=r"(?s)2 recordings.*junk\.mat.*short\.wav"):
        fdkeras.train(tmp_path, **TINY)


def test_a_full_disk_harms_no_earlier_run(diagnoser, run, tmp_path):
    resource = pytest.importorskip("resource")
    out, limits = shutil.copytree(run, tmp_path / "run"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(FdkerasError, match="Free some space"):
            diagnoser.save(out, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (fdkeras.load(out).run, list(tmp_path.iterdir())) == (diagnoser.run, [out])


def test_training_leaves_the_callers_generators_as_they_were(tones):
    def draws(train):
        keras.utils.set_random_seed(5)
        trained = train and fdkeras.train(tones, batch_size=2, **TINY)
        return trained, (random.random(), np.random.random(), float(tf.random.uniform(())))

    trained, after = draws(True)
    assert after == draws(False)[1]
    tf.random.set_seed(None)
    assert fdkeras.train(tones, batch_size=2, **TINY).run.history == trained.run.history


def test_a_model_at_chance_is_warned_of(tones, tmp_path, log):
    fdkeras.train(tones, yamnet="off")
    assert "chance" not in log.text
    for at in range(12):
        write_wav(tmp_path / "ab"[at % 2] / f"{at}.wav", np.random.default_rng(at).normal(size=RATE))
    fdkeras.train(tmp_path, batch_size=2, **TINY)
    assert "liteformer is no better than chance" in log.text


def test_halves_counts_only_the_windows_that_a_half_holds(tmp_path):
    data = write_tones(tmp_path, each=1, seconds=0.1)
    assert fdkeras.train(data, split="halves", batch_size=2, **TINY).run.scores["windows"] == 2
