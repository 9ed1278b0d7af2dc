import json

import numpy as np
import pytest

import fdkeras
from fdkeras import FdkerasError
from tests.helpers import RATE, bearing, python, write_wav

GEOMETRY = "elements=9,element_diameter_mm=7.94,pitch_diameter_mm=39.04"


@pytest.mark.parametrize("state", ["normal", "inner_race", "outer_race", "rolling_element"])
@pytest.mark.parametrize(
    "how",
    [{"bearing": "SKF 6205-2RS"}, {"bearing": GEOMETRY}, {"fault_orders": "bpfo=3.58,BPFI=5.42,bsf=2.36"}],
)
def test_the_finding(tmp_path, state, how):
    report = fdkeras.inspect(write_wav(tmp_path / "a.wav", bearing(state)), rpm=1510, **how)
    assert report["finding"] == state.replace("normal", "none")


@pytest.mark.parametrize("seconds", [0.4, 2, 10])
def test_noise_is_never_a_finding(tmp_path, seconds):
    for seed in range(8):
        path = write_wav(tmp_path / "a.wav", bearing("normal", seconds=seconds, seed=seed))
        assert fdkeras.inspect(path, rpm=1500, bearing=6205)["finding"] == "none"


def test_a_knock_on_every_turn_is_not_a_fault_that_lies_near_its_harmonics(tmp_path):
    knocks = np.random.default_rng(0).normal(size=5 * RATE) * (1 + 9 * (np.arange(5 * RATE) % 320 < 8))
    assert (
        fdkeras.inspect(write_wav(tmp_path / "a.wav", knocks), rpm=1500, bearing="6203")["finding"] == "none"
    )


def test_statistics_and_the_channel_with_the_evidence(tmp_path):
    sine = 2 + 3 * np.sin(2 * np.pi * np.arange(3 * RATE) / 997)
    np.save(tmp_path / "a.npy", np.transpose([sine, 0 * sine, bearing("inner_race")]))
    report = fdkeras.inspect(tmp_path / "a.npy")
    assert (report["sample_rate_hz"], report["samples"], report["channels"]) == (
        None,
        3 * RATE,
        ["0", "1", "2"],
    )
    found = [report["statistics"]["0"][name] for name in ("mean", "rms", "crest_factor", "kurtosis")]
    assert found == pytest.approx([2, 3 / 2**0.5, 2**0.5, 1.5], rel=0.01)
    assert "flat" in report["statistics"]["1"]["problem"]
    report = fdkeras.inspect(tmp_path / "a.npy", sample_rate_hz=RATE, rpm=1500, bearing="6205")
    assert (report["finding"], report["finding_channel"]) == ("inner_race", "2")
    sidebands = report["evidence"]["inner_race"]["sidebands"][:2]
    assert [hz for hz, db in sidebands if db > 6] == pytest.approx([110.4, 160.4], abs=1)


def test_the_command_plots_and_needs_no_tensorflow(tmp_path):
    arguments = [
        "inspect",
        str(write_wav(tmp_path / "$a$.wav", bearing("outer_race"))),
        "--rpm=1500",
        "--bearing=6205",
    ]
    script = f"import sys, fdkeras.cli.main as cli; cli.main({arguments} + sys.argv[1:])"
    script += "\nassert 'tensorflow' not in sys.modules"
    assert json.loads(python("-c", script, "--format=json").stdout)["finding"] == "outer_race"
    assert "Finding: outer_race" in python("-c", script, f"--plot={tmp_path / 'a.svg'}").stdout
    assert "$a$.wav, channel 0: finding outer_race" in (tmp_path / "a.svg").read_text()
    with pytest.raises(fdkeras.FdkerasError, match="already exists"):
        fdkeras.inspect(arguments[1], rpm=1500, bearing="6205", plot=tmp_path / "a.svg")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bearing": "6205"}, "--rpm"),
        ({"rpm": 1500, "bearing": "1234"}, "Unknown bearing.*--fault_orders"),
        ({"rpm": 1500, "bearing": "elements=9"}, "not a geometry"),
        ({"rpm": 1500, "fault_orders": "bpfx=3"}, "Unknown fault order"),
        ({"rpm": 1500, "fault_orders": "bpfo=107"}, "not hertz"),
        ({"rpm": 25, "bearing": "6205"}, "turns of the shaft"),
        ({"rpm": 1500, "bearing": "6205", "plot": "a.wav"}, "type of plot"),
    ],
)
def test_mistakes(tmp_path, settings, message):
    with pytest.raises(FdkerasError, match=message):
        fdkeras.inspect(write_wav(tmp_path / "a.wav", bearing("normal")), **settings)


@pytest.mark.parametrize(
    ("record", "rpm", "found"),
    [(106, 1772, "inner_race"), (261, 1730, "outer_race"), (3007, 1750, "rolling_element")],
)
def test_real_records(real_data, record, rpm, found):
    assert (
        fdkeras.inspect(real_data / f"cwru/{record}.mat", sample_rate_hz=12_000, rpm=rpm, bearing=6205)[
            "finding"
        ]
        == found
    )
