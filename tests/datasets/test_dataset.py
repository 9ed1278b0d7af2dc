import numpy as np
import pytest

from fdkeras import FdkerasError
from fdkeras.datasets.dataset import load_dataset
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.sources import open_source
from fdkeras.recordings.reading import Entry
from tests.helpers import RATE, tone, write_tones, write_wav


def load(source, **reading):
    return load_dataset(open_source(source), **reading)


def test_mixed_rates_come_down_to_the_lowest(tmp_path):
    write_tones(tmp_path, each=1)
    write_wav(tmp_path / "low/fast.wav", tone("low", rate=3 * RATE), 3 * RATE)
    assert {(r.sample_rate_hz, len(r.samples)) for r in load(tmp_path).recordings} == {(RATE, 3 * RATE)}


def test_a_slow_minority_is_named_and_not_obeyed(tmp_path):
    write_tones(tmp_path, each=1)
    write_wav(tmp_path / "low/slow.wav", tone("low", rate=2000), 2000)
    with pytest.raises(FdkerasError, match=r"slow\.wav.*--resample_to_hz=2000"):
        load(tmp_path)
    assert load(tmp_path, resample_to_hz=2000).sample_rate_hz == 2000


def test_all_bad_files_are_listed_at_once(tmp_path):
    write_tones(tmp_path, each=1)
    write_wav(tmp_path / "low/flat.wav", np.zeros(99))
    (tmp_path / "high/junk.wav").write_text("junk")
    with pytest.raises(FdkerasError, match=r"(?s)2 recordings.*junk\.wav.*flat\.wav"):
        load(tmp_path)


def test_one_recording_under_two_labels_is_refused(tmp_path):
    write_wav(write_tones(tmp_path, each=1) / "high/copy.wav", tone("low"))
    with pytest.raises(FdkerasError, match="same samples"):
        load(tmp_path)


def test_columns_in_another_order_are_matched_by_name(tmp_path):
    for label, header in [("a", "x,y"), ("b", "y,x")]:
        (tmp_path / label).mkdir()
        columns = [tone("low", 0.1, seed=ord(label)) * {"x": 1, "y": 100}[name] for name in header.split(",")]
        np.savetxt(
            tmp_path / label / "1.csv", np.transpose(columns), delimiter=",", header=header, comments=""
        )
    for each in load(tmp_path, sample_rate_hz=RATE, channel="all").recordings:
        assert each.samples[:, 1].std() > 50 * each.samples[:, 0].std()


def test_the_demo_is_seeded_and_says_that_it_is_simulated():
    first, second = open_source("demo"), open_source("demo")
    assert first.simulated
    np.testing.assert_array_equal(*(each.entries[7].contents().channels["0"] for each in (first, second)))


def test_labels_that_differ_only_in_case_are_refused(tmp_path):
    (tmp_path / "m.csv").write_text("path,label\na.wav,Normal\nb.wav,normal\n")
    with pytest.raises(FdkerasError, match="Normal and normal differ only in letter case"):
        load(tmp_path / "m.csv")


def test_a_cause_that_files_share_is_told_once(tmp_path):
    for name in "ab":
        np.save(tmp_path / f"{name}.npy", tone("low"))
    entries = [Entry(path=str(tmp_path / f"{name}.npy"), label="x") for name in "abc"]
    with pytest.raises(
        FdkerasError, match=r"3 recordings.*\n.*a\.npy, .*b\.npy: .*rate.*\n.*c\.npy: there is no"
    ):
        load_dataset(Manifest(name="m", entries=entries))


def test_groups_that_differ_in_case_or_spaces_are_one(tmp_path, log):
    paths, groups = (
        sorted(write_tones(tmp_path, each=2).rglob("*.wav")),
        ["Pump 1", "pump  1", "é", "E\u0301"],
    )
    entries = [
        Entry(path=str(path), label="a", group=group) for path, group in zip(paths, groups, strict=True)
    ]
    found = load_dataset(Manifest(name="m", entries=entries))
    assert [each.group for each in found.recordings] == ["Pump 1", "Pump 1", "é", "é"]
    assert "pump  1 as Pump 1" in log.text


def test_near_equal_rates_train_together_at_the_lowest(tmp_path, log):
    for rate in (3186, 3195, 3200, 3207, 3220):
        write_wav(tmp_path / f"low/{rate}.wav", tone("low", rate=rate, seed=rate), rate)
    assert (load(tmp_path).sample_rate_hz, log.text) == (3186, "")
