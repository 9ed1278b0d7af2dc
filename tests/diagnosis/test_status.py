"""`ok` is a promise: all of the recording was read, it is like training, and no part says otherwise."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import fft

import fdkeras
from fdkeras.datasets.manifest import Manifest
from fdkeras.recordings.reading import Entry
from tests.helpers import RATE, bearing

NORMAL, FAULTY = (bearing(state, seconds=4, seed=9) for state in ("normal", "outer_race"))


@pytest.fixture(scope="module")
def fused(fusion_run):
    return fdkeras.load(fusion_run)


@pytest.fixture(scope="module")
def predict(fused):
    return partial(fused.predict, sample_rate_hz=RATE, rpm=1500)


@pytest.fixture(scope="module")
def two_channels():
    entries = [
        Entry.of(table(state, seed), f"{state}{seed}", label=state)
        for state in ("normal", "outer_race")
        for seed in range(3)
    ]
    return fdkeras.train(
        Manifest(name="tables", entries=entries), sample_rate_hz=RATE, channel="all", yamnet="off"
    )


def table(state, seed):
    return pd.DataFrame({"x": bearing(state, seed=seed), "y": bearing("normal", 1, seed=seed + 20)})


@pytest.mark.parametrize(
    ("start_s", "stop_s", "length_s"), [(1, 1.9, 1.9), (1.5, 2.5, 4), (1.25, 2.25, 4), (2.6, 3.6, 3.9)]
)
def test_a_brief_fault_is_noticed_wherever_it_lies(predict, start_s, stop_s, length_s):
    samples, fault = (
        NORMAL[: round(length_s * RATE)].copy(),
        slice(round(start_s * RATE), round(stop_s * RATE)),
    )
    assert predict(samples).status == "ok"
    samples[fault] = FAULTY[fault] * NORMAL.std() / FAULTY.std()
    found = predict(samples)
    assert (found.status != "ok", "looks like outer_race" in found.reason) == (True, True)


@pytest.mark.parametrize("length", [80, 800])
@pytest.mark.parametrize(
    "fill", [np.zeros_like, lambda x: x[0], lambda x: np.linspace(x[0], x[0] + 0.01, len(x))]
)
def test_a_dropout_is_named_however_it_was_filled(predict, fill, length):
    samples = NORMAL.copy()
    samples[9000 : 9000 + length] = fill(samples[9000 : 9000 + length])
    found = predict(samples)
    assert (found.status, found.reason) == (
        "uncertain",
        "the signal drops out, first in the window from 0.5 to 1.5 s",
    )


def test_a_coarse_converter_is_no_dropout(predict):
    assert "drops out" not in predict(np.round(NORMAL / NORMAL.std())).reason


def test_white_noise_is_unfamiliar(predict):
    noise = np.random.default_rng(0).normal(size=(40, RATE))
    assert {predict(each).status for each in noise} == {"unfamiliar"}


@pytest.mark.parametrize("rpm", [25, 157, 90_000])
def test_a_speed_in_another_unit_is_unfamiliar(predict, rpm):
    found = predict(NORMAL, rpm=rpm)
    assert (found.status, found.reason.split(";")[0]) == (
        "unfamiliar",
        f"its speed of {rpm} rpm is unlike any in training (1500, 1650, 1800 rpm)",
    )


def test_impacts_under_a_healthy_spectrum_are_not_normal_and_ok(predict):
    """As on another machine, whose damaged bearing rings where this one's healthy bearing does."""
    spectrum = fft.rfft(NORMAL) * (fft.rfftfreq(len(NORMAL)) > 0.03)
    ringing, turns = fft.irfft(spectrum), np.arange(len(NORMAL)) / RATE * 25
    found = predict(
        NORMAL + ringing * (0.5 * np.cos(2 * np.pi * 13.3 * turns) + 0.5 * np.cos(2 * np.pi * 19.1 * turns))
    )
    assert (found.label, found.status) == ("normal", "unfamiliar")
    assert "impacts repeat more strongly" in found.reason


def test_a_missing_setting_is_not_blamed_on_the_signal(fused):
    statuses = [
        next(fused.predict_all([samples], **given)).status
        for samples, given in [
            (NORMAL, {"sample_rate_hz": RATE}),
            (NORMAL, {"rpm": 1500}),
            (NORMAL, {"sample_rate_hz": RATE, "rpm": 1500, "channel": "z"}),
            (0 * NORMAL, {"sample_rate_hz": RATE, "rpm": 1500}),
        ]
    ]
    assert statuses == ["bad_input", "bad_input", "bad_input", "bad_signal"]


def test_a_dataframe_is_taken_like_a_file(two_channels):
    new = table("outer_race", 9)
    expected = two_channels.predict(new, sample_rate_hz=RATE)
    assert (expected.label, expected.status) == ("outer_race", "ok")
    timed = new[["y", "x"]].assign(time_s=np.arange(len(new)) / RATE)
    indexed = new.set_axis(pd.to_timedelta(timed.time_s, "s"))
    assert [two_channels.predict(timed), two_channels.predict(indexed)] == [expected] * 2


def test_a_channel_of_another_name_is_doubted_until_it_is_chosen(two_channels):
    predict = partial(
        two_channels.predict, table("normal", 9).set_axis(["x", "current"], axis=1), sample_rate_hz=RATE
    )
    assert (predict(channel="all").status, predict(channel="x,current").status) == ("uncertain", "ok")
    assert "trained on channel x, y, and this is x, current" in predict(channel="all").reason


def test_rows_of_empty_cells_are_lost_samples_unless_time_shows_otherwise(two_channels, tmp_path):
    new = table("normal", 9).assign(time=lambda rows: np.arange(len(rows)) / RATE)
    spaced = new.set_axis(np.r_[:2000, 2010 : len(new) + 10]).reindex(range(len(new) + 20))
    for columns, status in [(["time", "x", "y"], "ok"), (["x", "y"], "bad_signal")]:
        spaced[columns].to_csv(tmp_path / "a.csv", index=False)
        assert two_channels.predict(tmp_path / "a.csv", sample_rate_hz=RATE).status == status


@pytest.mark.parametrize("wrap", [np.asarray, list, pd.Series, pd.DataFrame, lambda x: x[:, None]])
def test_samples_go_wherever_a_path_goes(fused, wrap):
    assert fdkeras.inspect(wrap(NORMAL), sample_rate_hz=RATE)["duration_s"] == 4
    for data, count in [(wrap(NORMAL), 1), ([wrap(NORMAL)] * 2, 2)]:
        found = fused.predict_all(data, sample_rate_hz=RATE, rpm=1500)
        assert [each.label for each in found] == ["normal"] * count


def test_no_fault_of_another_real_rig_is_normal_and_ok(real_data):
    def entries(rig):
        for path in sorted((real_data / rig).iterdir()):
            bearing_id, rpm = path.stem.split("_")
            yield Entry(
                path=str(path), label=bearing_id[:2], group=bearing_id, rpm=float(rpm), sample_rate_hz=51_200
            )

    own, other = (Manifest(name=rig, entries=list(entries(rig))) for rig in ("hit_sm", "mfs"))
    trained = fdkeras.train(own, yamnet=real_data / "yamnet")
    assert {each.status for each in trained.predict_all(own)} == {"ok"}
    for entry, found in zip(other.entries, trained.predict_all(other), strict=True):
        assert found.status != "ok" or found.label == entry.label, entry.path
