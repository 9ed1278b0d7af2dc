import pickle
import shutil
import struct

import h5py
import nptdms
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import fdkeras
from fdkeras import FdkerasError
from fdkeras.datasets.sources import open_source
from fdkeras.recordings.reading import Entry, read_recording
from tests.helpers import tone, write_wav
from tests.recordings import writers
from tests.recordings.writers import WRITERS

SAMPLES = np.random.default_rng(0).uniform(-0.9, 0.9, (600, 2))


def read(path, channel="all", **gaps):
    return read_recording(Entry(path=str(path)), channel=channel, **gaps)


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(
    length=st.integers(40, 700), channels=st.integers(1, 4), rate=st.sampled_from([500, 5120, 12_000, 51_200])
)
def test_round_trip(tmp_path_factory, name, length, channels, rate):
    (write, tolerance), path = WRITERS[name], tmp_path_factory.mktemp("round trip") / name
    samples = np.random.default_rng(length).uniform(-0.9, 0.9, (length, channels))
    write(path, samples, rate)
    found = read(path)
    assert found.sample_rate_hz == rate
    np.testing.assert_allclose(found.samples, samples - samples.mean(axis=0), atol=tolerance)


@pytest.mark.parametrize("name", [name for name in WRITERS if name[-3:] not in ("csv", "tsv", "txt", "lvm")])
def test_a_file_that_was_cut_short_is_refused(tmp_path, name):
    WRITERS[name][0](tmp_path / name, SAMPLES, 8000)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(0.85 * len(whole))])
    with pytest.raises(FdkerasError, match=f"{name}: .*truncated"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.uff", lambda path: writers.uff(path, SAMPLES, 1, func_type=9), "a spectrum"),
        ("a.tdms", lambda path: writers.tdms(path, SAMPLES, 1, wf_xunit_string="Hz"), "a spectrum"),
        ("a.npy", lambda path: np.save(path, np.fft.rfft(SAMPLES[:, 0])), "a spectrum"),
        (
            "a.mat",
            lambda path: savemat(path, {"freq": np.arange(600.0), "level": SAMPLES[:, 0]}),
            "a spectrum",
        ),
        ("a.lvm", lambda path: writers.lvm(path, SAMPLES, 8000, pause_s=0.5), "gap in time after segment 1"),
        ("a.npz", lambda path: np.savez(path, x=np.array([{}], object)), "allow_pickle"),
        (
            "a.npz",
            lambda path: np.savez(path, x=SAMPLES, t=np.arange(600) / 8000, fs=4000),
            "states 4000 Hz, but t runs at 8000",
        ),
        ("a.npy", lambda path: np.save(path, np.zeros((1100, 1100), "i1")), "1100 channels, and the limit"),
        ("a.wav", lambda path: write_wav(path, SAMPLES, 2_000_000_000 // 8), "outside the limits"),
    ],
)
def test_what_is_no_usable_time_signal_says_why(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(FdkerasError, match=message):
        read(tmp_path / name)


def test_a_small_file_that_declares_a_huge_array_is_refused_unread(tmp_path):
    writers.mat73(tmp_path / "73.mat", SAMPLES, 8000)
    with h5py.File(tmp_path / "73.mat", "a") as file:
        file.create_dataset("huge", (10**6, 10**6), "f8", chunks=(10, 10))
    savemat(tmp_path / "5.mat", {"x": SAMPLES})
    claim = (
        (tmp_path / "5.mat").read_bytes().replace(struct.pack("<ii", 600, 2), struct.pack("<ii", 10**9, 100))
    )
    (tmp_path / "5.mat").write_bytes(claim)
    for name in ("73.mat", "5.mat"):
        with pytest.raises(FdkerasError, match="values, and the limit"):
            read(tmp_path / name)


def test_structs_may_not_nest_without_end(tmp_path):
    nested = SAMPLES
    for _ in range(40):
        nested = {"inner": nested}
    savemat(tmp_path / "a.mat", nested)
    with pytest.raises(FdkerasError, match="nest deeper"):
        read(tmp_path / "a.mat")


def test_a_pickle_beside_an_lvm_file_is_neither_read_nor_written(tmp_path, monkeypatch):
    writers.lvm(tmp_path / "a.lvm", SAMPLES, 8000)
    (tmp_path / "a.lvm.pkl").write_bytes(planted := pickle.dumps({"Segments": 0}))
    monkeypatch.setattr("os.path.getctime", len)  # As if the pickle were the newer file.
    monkeypatch.setattr(pickle, "load", lambda _: pytest.fail("The pickle was loaded."))
    assert len(read(tmp_path / "a.lvm").samples) == 600
    assert (tmp_path / "a.lvm.pkl").read_bytes() == planted


def test_a_large_offset_costs_no_precision(tmp_path):
    np.save(tmp_path / "a.npy", SAMPLES + 1e9)
    np.testing.assert_allclose(
        read(tmp_path / "a.npy", sample_rate_hz=1).samples, SAMPLES - SAMPLES.mean(0), atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "rate", "samples", "channels"),
    [
        ("Sample_UFF58_ascii.uff", 65_536, 79_292, 1),
        ("Sample_UFF58b_bin.uff", 65_536, 79_292, 1),
        ("big_endian.tdms", 1000, 3500, 2),
        ("raw1.tdms", 50_000, 2000, 7),
        ("short.lvm", 25_600, 10, 2),
        ("long_single_header_multi_ch.lvm", 1023.54, 16_384, 3),
        ("picoquake_car_vibration.csv", 2000, 10_000, 6),
        ("seu_unlabelled_extract.csv", None, 38_400, 8),
        ("seu_Root_20_0_head.csv", None, 10, 8),
        ("test-44100Hz-le-1ch-4bytes-rf64.wav", 44_100, 4410, 1),
        ("test-8000Hz-le-2ch-1byteu.wav", 8000, 800, 2),
    ],
)
def test_other_peoples_files(real_data, name, rate, samples, channels):
    report = fdkeras.inspect(real_data / "formats" / name)
    assert (report["sample_rate_hz"], report["samples"], len(report["channels"])) == (rate, samples, channels)


@pytest.mark.parametrize(
    "name", ["16.wav", "5.mat", "73.mat", "a.npz", "a.tdms", "58b.unv", "a.lvm", "a.csv", "a.xlsx", "a.h5"]
)
def test_content_decides_the_format_in_a_folder_too(tmp_path, name):
    WRITERS[name][0](tmp_path / name, SAMPLES, 8000)
    expected = read(tmp_path / name).digest
    for other in ("2004.02.12.10.32.39", "A.DAT", "a.xls", "b.txt"):
        shutil.copy(tmp_path / name, tmp_path / other)
    (tmp_path / "notes").write_text("Pump 3\nRecorded at 1500 rpm\n")
    (tmp_path / "photo.jpg").write_bytes(b"\xff\xd8\xff\xe0\0\x10JFIF")
    assert [read(each.path).digest for each in open_source(tmp_path).entries] == [expected] * 5
    assert [each.path for each in open_source(tmp_path / name).entries] == [str(tmp_path / name)]


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3"])
def test_lossy_audio_is_read_with_a_warning(tmp_path, name, log):
    soundfile.write(tmp_path / name, samples := tone("low", 1, 16_000), 16_000)
    found = read(tmp_path / name)
    assert (found.sample_rate_hz, len(found.samples)) == (16_000, 16_000)
    assert np.corrcoef(found.samples[:, 0], samples)[0, 1] > 0.9
    assert "lacks its top band" in log.text


def write_tdms(path, *segments, **groups):
    with nptdms.TdmsWriter(path) as writer:
        for facts in segments:
            writer.write_segment([nptdms.ChannelObject("rig", "a", SAMPLES[:, 0].copy(), facts)])
        for group, channels in groups.items():
            writer.write_segment([nptdms.ChannelObject(group, *each) for each in channels.items()])
    return path


def test_tdms_segments_must_join_and_keep_their_rate(tmp_path):
    path, start = tmp_path / "a.tdms", np.datetime64("2025-03-09T10:21:00", "us")
    first = {"wf_increment": 0.1, "wf_xunit_string": "ms", "wf_start_time": start, "unit_string": "g"}
    for later in (start, start + np.timedelta64(60, "ms")):
        found = read(write_tdms(path, first, {"wf_start_time": later}))
        assert (found.sample_rate_hz, found.units, str(found.start)) == (
            10_000,
            ("g",),
            "2025-03-09 10:21:00+00:00",
        )
    with pytest.raises(FdkerasError, match="gap in time before sample 600"):
        read(write_tdms(path, first, {"wf_start_time": start + np.timedelta64(61, "ms")}))
    with pytest.raises(FdkerasError, match="rate of a changes"):
        read(write_tdms(path, first, {"wf_increment": 0.2}, first))


def test_a_tdms_segment_whose_length_was_never_written_is_read(tmp_path, capfd):
    content = write_tdms(tmp_path / "a.tdms", {"wf_increment": 0.001}).read_bytes()
    (tmp_path / "a.tdms").write_bytes(content[:12] + b"\xff" * 8 + content[20:])
    assert (len(read(tmp_path / "a.tdms").samples), capfd.readouterr().err) == (600, "")


def test_each_channel_has_the_time_of_its_own_group(tmp_path):
    at, x = np.arange(600), SAMPLES[:, 0].copy()
    groups = {"fast": {"time": at / 8000, "a": x}, "slow": {"time": at / 500, "b": x}, "none": {"c": x}}
    savemat(tmp_path / "a.mat", groups | {"stated": {"d": x, "fs": "2560"}})
    for path in (write_tdms(tmp_path / "a.tdms", **groups), tmp_path / "a.mat"):
        assert [read(path, name).sample_rate_hz for name in "ab"] == [8000, 500]
        with pytest.raises(FdkerasError, match="--sample_rate_hz"):
            read(path, "c")
    assert read(tmp_path / "a.mat", "d").sample_rate_hz == 2560


def test_an_analyser_s_mat_export(tmp_path):
    def export(axis_unit):
        x = {"start_value": 0, "increment": 1 / 4096, "quantity": {"label": axis_unit}}
        y = {"values": SAMPLES[:, 0], "quantity": {"label": "m/s2"}}
        savemat(tmp_path / "a.mat", {"Point": {"x_values": x, "y_values": y}})
        return read(tmp_path / "a.mat")

    assert (export("s").sample_rate_hz, export("s").units) == (4096, ("m/s²",))
    with pytest.raises(FdkerasError, match="a spectrum"):
        export("Hz")


def test_a_rounded_step_yields_to_a_given_rate_that_agrees_with_it(tmp_path):
    writers.lvm(path := tmp_path / "a.lvm", SAMPLES, 5120)
    path.write_text(path.read_text().replace("1,953125E-04", "0,000195"))
    assert [read(path, sample_rate_hz=hz).sample_rate_hz for hz in (5120, 5000, None)] == [
        5120,
        5128,
        5128,
    ]


def test_an_lvm_file_s_time_may_be_in_milliseconds(tmp_path):
    writers.lvm(path := tmp_path / "a.lvm", SAMPLES, 8)
    path.write_text(path.read_text().replace("X_Dimension", "X_Unit_Label\tms\tms\t\nX_Dimension"))
    assert read(path).sample_rate_hz == 8000
