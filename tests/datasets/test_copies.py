from dataclasses import replace

import numpy as np
import pytest
import soxr

import fdkeras
from fdkeras import FdkerasError
from fdkeras.datasets.copies import Fingerprints, without
from fdkeras.datasets.dataset import load_dataset
from fdkeras.datasets.manifest import Manifest
from fdkeras.recordings.reading import Entry
from tests.helpers import RATE, bearing, tone, write_wav

COPIES = {
    "scaled": lambda x: 5 - 3 * x,
    "cut": lambda x: x[1234:-777],
    "8 bits": lambda x: np.round(x / np.abs(x).max() * 127),
    "another rate": lambda x: soxr.resample(soxr.resample(x, RATE, 44_100), 44_100, RATE),
}


def load(signals, labels=None, **reading):
    labels = labels or "a" * len(signals)
    entries = [Entry.of(x, str(at), label=labels[at]) for at, x in enumerate(signals)]
    return load_dataset(Manifest(name="data", entries=entries), sample_rate_hz=RATE, **reading)


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("resample_to_hz", [None, 6000])
def test_a_copy_is_left_out(copy, resample_to_hz):
    first, second = bearing("outer_race"), bearing("outer_race", seed=1)
    found = load([first, second, copy(first)], resample_to_hz=resample_to_hz)
    assert ([each.name for each in found.recordings], found.copies) == (["0", "1"], [("2", "0")])


def test_overlapping_cuts_keep_each_sample_once_and_stay_together():
    whole = bearing("normal", seconds=7)
    first, second, other = load([whole[: 5 * RATE], whole[3 * RATE :], bearing("normal", seed=1)]).recordings
    assert (len(first.samples), len(second.samples)) == (5 * RATE, 2 * RATE)
    assert first.source == second.source != other.source


def test_of_clips_that_overlap_by_half_every_other_is_kept():
    whole = bearing("normal", seconds=4)
    found = load([whole[at : at + RATE] for at in range(0, 3 * RATE + 1, RATE // 2)])
    assert [each.name for each in found.recordings] == ["0", "2", "4", "6"]


def test_near_copies_with_different_labels_are_both_kept_on_one_side():
    first, second = load([bearing("normal"), bearing("normal")[100:]], "ab").recordings
    assert first.source == second.source


@pytest.mark.parametrize("noise", [0.3, 0.003])
def test_recordings_of_one_steady_machine_stay_apart_even_in_phase(noise):
    at, rng = np.arange(2 * RATE), np.random.default_rng(0)
    for steady in (np.sin(0.0233 * at) + np.sin(0.89 * at), np.exp(-(at % 74.77) / 6) * np.sin(1.5 * at)):
        assert not load([steady + rng.normal(0, noise, len(at)) for _ in range(12)]).copies


def test_real_recordings_of_one_steady_machine_stay_apart(real_data):
    entries = [Entry(path=str(path), label="a") for path in (real_data / "rotor/healthy").iterdir()]
    assert not load_dataset(Manifest(name="rotor", entries=entries), sample_rate_hz=2560).copies


def test_evaluate_leaves_out_copies_and_scores_what_lies_beyond_them(tmp_path):
    long = {label: tone(label, 6, seed=1) for label in ("low", "high")}
    for label, samples in long.items():
        write_wav(tmp_path / "old" / label / "a.wav", samples[: 4 * RATE])
        write_wav(tmp_path / "new" / label / "copy.wav", 0.5 * samples[321 : 3 * RATE])
    fdkeras.train(tmp_path / "old", out=tmp_path / "run", yamnet="off")
    trained = fdkeras.load(tmp_path / "run")
    with pytest.raises(FdkerasError, match="Training used all"):
        trained.evaluate(tmp_path / "new")
    with pytest.raises(FdkerasError, match="has learned from"):
        fdkeras.train(tmp_path / "new", init_from=tmp_path / "run")
    write_wav(tmp_path / "new/low/other.wav", tone("low", seed=2))
    scores = trained.evaluate(tmp_path / "new")
    assert (scores["windows"], len(scores["left_out"]), scores["split"]["name"]) == (3, 2, "new recordings")
    write_wav(tmp_path / "new/high/longer.wav", long["high"])
    scores = trained.evaluate(tmp_path / "new")
    assert (scores["windows"], scores["split"]["name"]) == (5, "time")
    trained.run = replace(trained.run, fingerprints=Fingerprints())
    assert "can't tell" in trained.evaluate(tmp_path / "new")["split"]["caveat"]


def test_spans():
    assert without((0, 10), [(8, 12), (-1, 2), (4, 5), (4, 6)]) == [(2, 4), (6, 8)]
    assert without((0, 10), [(0, 10)]) == []
