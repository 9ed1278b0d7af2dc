"""Charts of one channel's samples."""

import numpy as np
from scipy import interpolate, signal

from fdkeras.physics.envelope import EnvelopeView, envelope_views
from fdkeras.physics.evidence import FaultEvidence
from fdkeras.report.charts import Axis, Chart, Dot, Line, colour, picture_of

FAULT_COLOURS = {
    "outer_race": colour(1),
    "inner_race": colour(0),
    "rolling_element": colour(2),
    "cage": colour(3),
}
_MEL_BANDS, _FRAMES, _FRAME_SAMPLES, _RANGE_DB = 64, 96, 256, 50
_ORDERS = 14
_STAND_IN_RPM = 1800  # Without a speed, this sets the envelope spectrum's reach and resolution.


def waveform(samples: np.ndarray, rate_hz: float, start_s: float, ink: str) -> Chart:
    times, peak = start_s + np.arange(len(samples)) / rate_hz, float(np.abs(samples).max())
    return Chart(
        "Waveform",
        _time_axis(samples, rate_hz, start_s),
        Axis("", -peak or -1, peak or 1, [(value, f"{value:.2g}") for value in (-peak, 0, peak)]),
        [Line.thinned(times, samples, ink)],
    )


def mel_edges_hz(rate_hz: float, bands: int) -> np.ndarray:
    """From 0 to half the rate, evenly on the Mel scale."""
    return 700 * np.expm1(np.linspace(0, np.log1p(rate_hz / 2 / 700), bands + 1))


def mel_axis(rate_hz: float) -> Axis:
    """Its values run from 0 to 1, and its ticks name their frequencies."""
    edges_hz = mel_edges_hz(rate_hz, 100)
    round_hz = [float(f"{hz:.1g}") for hz in edges_hz[[0, 28, 55, 85]]]
    return Axis(
        "kHz",
        0,
        1,
        [(float(np.interp(hz, edges_hz, np.arange(101) / 100)), f"{hz / 1000:g}") for hz in round_hz],
    )


def mel_patch(samples: np.ndarray, rate_hz: float, start_s: float) -> Chart:
    frame = max(2 * len(samples) // _FRAMES, min(_FRAME_SAMPLES, len(samples) // 4))
    hop = max(1, (len(samples) - frame) // _FRAMES)
    hz, _, power = signal.spectrogram(
        samples / (np.abs(samples).max() or 1), rate_hz, "hann", frame, frame - hop, nfft=2 * frame
    )
    edges_hz = mel_edges_hz(rate_hz, _MEL_BANDS)
    below = interpolate.make_interp_spline(hz, power.cumsum(axis=0, dtype=np.float64), k=1)(edges_hz)
    level_db = 10 * np.log10(np.maximum(np.diff(below, axis=0) / np.diff(edges_hz)[:, None], 1e-30))
    picture = picture_of(np.clip(1 + (level_db - level_db.max()) / _RANGE_DB, 0, 1))
    return Chart("Mel patch", _time_axis(samples, rate_hz, start_s), mel_axis(rate_hz), picture=picture)


def envelope_spectrum(samples: np.ndarray, rate_hz: float, rpm: float | None, ink: str) -> Chart:
    """Of the whole band, in orders if the speed is known."""
    shaft_hz = (rpm or _STAND_IN_RPM) / 60
    top_hz = min(_ORDERS * shaft_hz, rate_hz / 8)
    view = envelope_views(samples, rate_hz, shaft_hz, top_hz)[0]
    unit_hz = shaft_hz if rpm else 1
    return Chart(
        "Envelope spectrum",
        Axis.ticked("multiples of shaft speed" if rpm else "Hz", 0, top_hz / unit_hz),
        Axis.ticked("dB", 0, max(20, view.level_db.max() + 2)),
        [_line(view, top_hz, unit_hz, ink)],
    )


def marked_envelopes(evidence: dict[str, FaultEvidence]) -> list[Chart]:
    """A chart for each fault, in the band where it shows best, and all on one scale."""
    levels = Axis.ticked("dB", 0, max(20, *(each.view.level_db.max() + 3 for each in evidence.values())))
    return [
        Chart(
            f"{fault.replace('_', ' ').capitalize()} at {each.expected_hz:.1f} Hz: {each.evidence_db:.1f} dB",
            Axis.ticked(f"Hz, in the envelope of {each.view.band}", 0, 4.6 * each.expected_hz),
            levels,
            [_line(each.view, 4.6 * each.expected_hz, 1, "#7b8794")],
            [
                Dot(hz, db, FAULT_COLOURS[fault], f"{hz:g} Hz, {db:g} dB", hollow)
                for lines, hollow in [(each.harmonics, False), (each.sidebands, True)]
                for hz, db in lines
            ],
        )
        for fault, each in evidence.items()
    ]


def _time_axis(samples: np.ndarray, rate_hz: float, start_s: float) -> Axis:
    return Axis.ticked("s", start_s, start_s + len(samples) / rate_hz)


def _line(view: EnvelopeView, top_hz: float, unit_hz: float, ink: str) -> Line:
    shown = view.frequencies_hz <= top_hz
    return Line.thinned(view.frequencies_hz[shown] / unit_hz, view.level_db[shown], ink)
