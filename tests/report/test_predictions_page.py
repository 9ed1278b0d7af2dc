import re
from dataclasses import replace

import numpy as np
import pytest

import fdkeras
from fdkeras.datasets.manifest import of_recordings
from fdkeras.diagnosis.verdict import Evidence
from fdkeras.report.charts import colour
from fdkeras.report.predictions_page import PredictionsPage
from fdkeras.report.timeline import timeline
from tests.helpers import TONES_HZ, bearing, tone, write_wav
from tests.report.pages import text_of


def test_it_names_the_moment_and_the_band_of_a_brief_fault(diagnoser, tmp_path, monkeypatch):
    monkeypatch.setattr("fdkeras.report.grounds._EXCERPT_SAMPLES", 6000)
    parts = [
        tone(label, seconds, 12_000, seed=9) for label, seconds in [("low", 4), ("high", 0.7), ("low", 1)]
    ]
    files = [write_wav(tmp_path / "brief.wav", np.concatenate(parts), 12_000), tmp_path / "gone.wav"]
    found = fdkeras.report.of_predictions(diagnoser, files, tmp_path / "page.html")
    assert [each.status for each in found] == ["uncertain", "bad_signal"]
    text = text_of(tmp_path / "page.html")
    assert "Reason: there is no such file" in text
    explained = re.findall(r"Why \d (\w+) at ([\d.]+) s The band from (\d+) to (\d+) Hz", text)
    assert [label for label, *_ in explained] == ["low", "high"]
    for label, start_s, low_hz, high_hz in explained:
        assert int(low_hz) < TONES_HZ[label] < int(high_hz)
        assert (3.99 < float(start_s) < 4.7) == (label == "high")


def test_a_known_bearing_gets_its_marked_envelope_spectrum(diagnoser, tmp_path):
    files = [
        write_wav(tmp_path / "worn.wav", bearing("outer_race")),
        write_wav(tmp_path / "brief.wav", bearing("outer_race", seconds=0.1)),
    ]
    with pytest.raises(fdkeras.FdkerasError, match="Pass --rpm"):
        fdkeras.report.of_predictions(diagnoser, files, tmp_path / "page.html", bearing=6205)
    fdkeras.report.of_predictions(diagnoser, files, tmp_path / "page.html", bearing=6205, rpm=1500)
    text = text_of(tmp_path / "page.html")
    assert "Envelope analysis: outer race" in text
    assert "Outer race at 89.6 Hz" in text
    assert "There is no envelope analysis: it covers 2.5 turns" in text


def test_a_fleet_s_page_is_bounded_keeps_the_odd_one_out_and_says_what_it_left_out(
    diagnoser, tones, tmp_path
):
    usual, odd = (diagnoser.predict(tones / label / "0.wav") for label in ("low", "high"))
    names = [f"moved/{at}.wav" for at in range(400)]
    page = PredictionsPage(of_recordings(names), tmp_path / "page.html")
    list(page.watch(replace(odd if name == names[-1] else usual, path=name) for name in names))
    page.write(diagnoser)
    text = text_of(tmp_path / "page.html")
    assert "This table has 200 of the 400 recordings" in text
    assert "Only 12 of the 400 usable recordings are explained" in text
    assert "It could not be read a second time, to explain it. moved/399.wav" in text
    assert (tmp_path / "page.html").stat().st_size < 1.2e6


def test_a_long_timeline_keeps_a_single_dissenting_window():
    probabilities = np.tile([0.9, 0.1], (100_000, 1))
    probabilities[70_500] = 0.1, 0.9
    evidence = Evidence(
        labels=["a", "b"],
        window_s=1,
        starts_s=np.arange(100_000),
        end_to_end=np.ones(100_000, bool),
        dropouts=np.zeros(100_000, bool),
        flat=np.zeros(100_000, bool),
        probabilities=probabilities,
    )
    colours = [box.colour for box in timeline(evidence, "a", 100).boxes]
    assert colours == [colour(0)] * 71 + [colour(1)] + [colour(0)] * 29
