import shutil
import socket
from dataclasses import replace

import numpy as np
import pooch
import pytest
from scipy.io import savemat

from fdkeras import FdkerasError
from fdkeras.datasets import cwru, paderborn, seu
from fdkeras.datasets.dataset import load_dataset
from fdkeras.datasets.sources import open_source
from fdkeras.downloads import fetch


@pytest.mark.parametrize(
    ("name", "classes", "files", "label_of_131"),
    [
        ("cwru", 10, 40, "OR007"),
        ("cwru:A", 4, 48, "OR"),
        ("cwru:B", 12, 48, "OR007"),
        ("cwru:C", 13, 48, "OR_1"),
    ],
)
def test_cwru_labellings(name, classes, files, label_of_131):
    entries = {entry.path: entry for entry in cwru.catalogue(name).entries}
    assert (len({entry.label for entry in entries.values()}), len(entries)) == (classes, files)
    assert entries["131.mat"].label == label_of_131
    assert (entries["97.mat"].sample_rate_hz, entries["131.mat"].sample_rate_hz) == (48_000, 12_000)


@pytest.fixture
def served_cwru(server):
    """The real catalogue, with small files on a loopback server in place of the official ones."""
    names = cwru.catalogue("cwru:A").sha256
    for name in names:
        (server.folder / name).write_text(name)
    checksums = {name: pooch.file_hash(server.folder / name) for name in names}
    return replace(cwru.catalogue("cwru"), url=server.url, sha256=checksums)


def test_only_the_needed_files_are_downloaded_and_only_once(served_cwru, server, monkeypatch, capsys):
    manifest = served_cwru.download()
    assert "100%" in capsys.readouterr().err
    monkeypatch.setenv("FDKERAS_OFFLINE", "1")
    assert served_cwru.download() == manifest
    assert sorted(server.requests) == sorted(f"/{entry.path}" for entry in served_cwru.entries)


def test_a_wrong_download_is_not_kept(served_cwru, server, tmp_path):
    (server.folder / "118.mat").write_text("a login page")
    with pytest.raises(FdkerasError, match=r"118\.mat does not match its checksum"):
        served_cwru.download()
    assert not list((tmp_path / "cache/cwru").iterdir())


def test_offline_opens_no_connection(served_cwru, server, monkeypatch):
    monkeypatch.setenv("FDKERAS_OFFLINE", "1")
    with pytest.raises(FdkerasError, match=r"FDKERAS_OFFLINE.*--data_dir"):
        served_cwru.download()
    assert not server.requests


def test_a_silent_server_times_out(served_cwru, monkeypatch):
    monkeypatch.setattr("fdkeras.downloads.TIMEOUT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(FdkerasError, match="timed out"):
        replace(served_cwru, url=f"http://127.0.0.1:{silent.getsockname()[1]}/").download()


def test_an_own_copy_names_what_is_missing_or_differs(served_cwru, server):
    (server.folder / "100.mat").unlink()
    (server.folder / "98.mat").write_text("saved again")
    manifest = served_cwru.find_in(server.folder)
    assert (manifest.missing_files, manifest.differing_files) == (("100.mat",), ("98.mat",))
    for name in ("97.mat", "98.mat", "99.mat"):
        (server.folder / name).unlink()
    with pytest.raises(FdkerasError, match="no file of class Normal"):
        served_cwru.find_in(server.folder)


def test_real_cwru_records_are_all_brought_to_12_khz(real_data):
    dataset = load_dataset(open_source("cwru:B", real_data / "cwru"))
    assert dataset.manifest.differing_files == ("98.mat", "99.mat")
    assert {round(len(each.samples) / 12_000) for each in dataset.recordings} == {5, 10}


def test_paderborn_takes_the_vibration_channel(tmp_path):
    rng, written = np.random.default_rng(0), {}
    names = [
        "force",
        "phase_current_1",
        "phase_current_2",
        "speed",
        "temp_2_bearing_module",
        "torque",
        "vibration_1",
    ]
    for code in {entry.label for entry in paderborn.catalogue("paderborn").entries}:
        fields = [("Name", object), ("Type", object), ("Data", object)]
        channels = np.array(
            [(name, 4, rng.normal(size=300 if "_1" in name else 20)) for name in names], fields
        )
        axes = np.array([("", 4, np.arange(length) / length) for length in (20, 300, 20)], fields)
        stem, written[code] = f"N15_M07_F10_{code}_7", channels[-1]["Data"]
        (tmp_path / code).mkdir()
        struct = {
            "Info": {"Revision": 1},
            "X": axes,
            "Y": channels,
            "Description": {"General": "written by a test"},
        }
        savemat(tmp_path / code / f"{stem}.mat", {stem: struct})
    dataset = load_dataset(open_source("paderborn", tmp_path))
    assert (len(dataset.labels), dataset.labels[0], dataset.sample_rate_hz) == (14, "K001", 64_000)
    for each in dataset.recordings:
        np.testing.assert_allclose(
            each.samples[:, 0], written[each.label] - written[each.label].mean(), atol=1e-6
        )
    with pytest.raises(FdkerasError, match="bearing-datasets build paderborn"):
        open_source("paderborn")


@pytest.mark.parametrize(("source", "column"), [("seu", 1), ("seu:parallel", 5)])
def test_seu_takes_its_gearbox_from_every_file(tmp_path, source, column):
    head = [
        "Title:\tx",
        "Parameters:",
        "",
        "DAQ\tSettings:",
        "Frequency\tLimit\t2000",
        "Spectral\tLines\t1600",
    ]
    head += ["Number\tof\tBlocks\t1024", "Total\tData\tRows\t200", "Channels:"]
    head += ["\t".join(["Legend", *(f"Channel{n}" for n in range(1, 9))]), "", "On/Off" + "\tON" * 8, ""]
    head += ["Volts/Unit" + "\t1" * 8, "", "Data"]
    rng, written = np.random.default_rng(0), {}
    for file in seu.catalogue(source).sha256:
        table = written[str(tmp_path / file)] = rng.normal(size=(200, 8)).round(6)
        lines = [
            line + "\t" * (8 - line.count("\t"))
            for line in head + ["\t".join(map(str, row)) for row in table]
        ]
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text("\n".join(lines).replace("\t", "," if "ball_20_0" in file else "\t"))
    dataset = load_dataset(open_source(source, tmp_path))
    assert (len(dataset.labels), len({r.name for r in dataset.recordings}), dataset.sample_rate_hz) == (
        9,
        20,
        5120,
    )
    for each in dataset.recordings:
        expected = written[each.name][:, column]
        np.testing.assert_allclose(each.samples[:, 0], expected - expected.mean(), atol=1e-6)


def test_bearing_datasets_gives_labels_rates_and_speeds(real_data, tmp_path):
    library = pytest.importorskip("bearing_datasets")
    (tmp_path / "_raw/sha256").mkdir(parents=True)
    for path in (real_data / "hit_sm").iterdir():
        shutil.copyfile(path, tmp_path / "_raw/sha256" / pooch.file_hash(path))
    library.build("hit_sm", root=tmp_path, files=["*elf*"], as_name="rig")
    dataset = load_dataset(open_source("bearing-datasets:rig", tmp_path))
    assert (dataset.labels, dataset.sample_rate_hz) == (["inner", "normal", "outer"], 51_200)
    assert (len(dataset.recordings), {each.rpm for each in dataset.recordings}) == (21, {600, 900, 1200})
    assert (
        len({entry.label for entry in open_source("bearing-datasets:rig:native_label", tmp_path).entries})
        == 7
    )
    with pytest.raises(FdkerasError, match="bearing-datasets build cwru"):
        open_source("bearing-datasets:cwru", tmp_path)

    import pandas as pd

    table = pd.read_parquet(tmp_path / "rig/metadata.parquet")  # HIT-SM has no bearing ids of its own.
    table.assign(bearing_id=table.native_label).to_parquet(tmp_path / "rig/metadata.parquet")
    assert {entry.group for entry in open_source("bearing-datasets:rig", tmp_path).entries} == set(
        table.native_label
    )


@pytest.fixture
def flaky(server, monkeypatch):
    """Serves 1 MB of `content`, but only `chunk` bytes for each request. It lists the `starts` asked for."""

    def get(handler):
        asked = int(handler.headers.get("Range", "bytes=0-").removeprefix("bytes=")[:-1])
        server.starts.append(asked)
        start = asked * server.resumes
        handler.send_response(206 if start else 200)
        handler.send_header("Content-Length", len(server.content) - start)
        handler.end_headers()
        handler.wfile.write(server.content[start : start + server.chunk])

    server.content, server.starts, server.resumes = np.random.default_rng(0).bytes(1 << 20), [], True
    monkeypatch.setattr("http.server.SimpleHTTPRequestHandler.do_GET", get)
    return server


def test_a_download_that_breaks_off_goes_on_from_there(flaky):
    flaky.chunk = 1 << 18
    assert fetch(flaky.url + "a", "a", sha256=None, remedy="").read_bytes() == flaky.content
    assert flaky.starts == [0, 1 << 18, 2 << 18, 3 << 18]


@pytest.mark.parametrize("resumes", [True, False])
def test_a_later_call_finishes_what_an_earlier_one_gave_up(flaky, resumes, tmp_path):
    flaky.chunk = 1 << 17
    with pytest.raises(FdkerasError, match="Could not download"):
        fetch(flaky.url + "a", "a", sha256=None, remedy="")
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["a.part"]
    flaky.chunk, flaky.resumes = 1 << 20, resumes
    assert fetch(flaky.url + "a", "a", sha256=None, remedy="").read_bytes() == flaky.content
    assert (flaky.starts[-1], [path.name for path in (tmp_path / "cache").iterdir()]) == (1 << 19, ["a"])


def test_a_missing_file_is_asked_for_once(server):
    with pytest.raises(FdkerasError, match="404"):
        fetch(server.url + "a", "a", sha256=None, remedy="")
    assert server.requests == ["/a"]


@pytest.mark.parametrize("official", ["130.mat", "109.mat"])  # One of the set's, and a record at 48 kHz.
def test_a_file_under_the_name_of_another_is_named_and_refused(served_cwru, server, official):
    shutil.copy(server.folder / official, server.folder / "105.mat")
    with pytest.raises(FdkerasError, match=rf"105\.mat is the official {official}"):
        served_cwru.find_in(server.folder)


@pytest.mark.parametrize("found", [None, "/bin/unrar"])
def test_paderborn_says_beforehand_that_it_needs_unrar(monkeypatch, tmp_path, found):
    monkeypatch.setattr(shutil, "which", lambda name: found)
    for arguments in (["paderborn"], ["bearing-datasets:paderborn", tmp_path]):
        with pytest.raises(FdkerasError) as refusal:
            open_source(*arguments)
        assert ("unrar or bsdtar" in str(refusal.value)) == (found is None)
