"""The charts that show what one recording's verdict rests on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import soxr

from fdkeras.diagnosis.bearing_check import check_bearing
from fdkeras.diagnosis.occlusion import reliance
from fdkeras.diagnosis.verdict import Evidence
from fdkeras.errors import FdkerasError
from fdkeras.physics.envelope import MOST_TURNS
from fdkeras.recordings.stream import Stream, reading_errors
from fdkeras.report import signal_charts
from fdkeras.report.charts import Axis, Box, Chart, colour

if TYPE_CHECKING:
    from fdkeras.diagnosis.diagnoser import Diagnoser

_BANDS, _OCCLUDED_WINDOWS = 16, 3
_EXCERPT_SAMPLES = 1 << 19  # Fewer past four channels.


@dataclass(frozen=True, kw_only=True)
class Grounds:
    """Why the model gives an `answer` at `start_s`, and what the bearing's frequencies say around then.

    `band_hz` is the band whose hiding costs the answer most, and `lost` is that share of its lead.
    """

    answer: int
    start_s: float
    band_hz: tuple[float, float]
    lost: float
    charts: list[Chart]
    excerpt_s: tuple[float, float]
    finding: str = ""
    channel: str = ""
    envelopes: tuple[Chart, ...] = ()
    no_finding: str = ""


def find_grounds(
    diagnoser: Diagnoser, stream: Stream, evidence: Evidence, label: str, orders: Mapping[str, float]
) -> list[Grounds]:
    """For the verdict's label, and for any stretch that speaks against it."""
    best = evidence.labels.index(label)
    claims = filter(None, [(slice(None), best), evidence.dissent(best)])
    return [_grounds(diagnoser, stream, evidence, stretch, answer, orders) for stretch, answer in claims]


def _grounds(
    diagnoser: Diagnoser,
    stream: Stream,
    evidence: Evidence,
    stretch: slice,
    answer: int,
    orders: Mapping[str, float],
) -> Grounds:
    """Reads only an excerpt, around the window of the stretch that is surest of the answer."""
    run, support = diagnoser.run, np.zeros(len(evidence.flat))
    support[stretch] = (evidence.probabilities[:, answer] * ~evidence.flat)[stretch]
    starts_s, rate_hz, window_s = evidence.starts_s, stream.sample_rate_hz, evidence.window_s
    length_s = _EXCERPT_SAMPLES / max(1, len(stream.series) / 4) / rate_hz
    if stream.rpm:  # The envelope analysis would stop there, perhaps short of the window.
        length_s = min(length_s, MOST_TURNS * 60 / stream.rpm)
    reach_s = np.clip(length_s - window_s, 0, starts_s[-1])
    from_s = np.clip(starts_s[support.argmax()] - reach_s / 2, 0, starts_s[-1] - reach_s)
    near = np.flatnonzero(np.abs(starts_s - from_s - reach_s / 2) <= reach_s / 2 + 1e-9)
    from_s, to_s = starts_s[near[0]], starts_s[near[-1]] + window_s
    excerpt = _read(stream, round(from_s * rate_hz), round(to_s * rate_hz))

    surest = near[np.argsort(-support[near], kind="stable")[:_OCCLUDED_WINDOWS]]
    surest = surest[support[surest] >= support.max() / 2]
    at = np.round((starts_s[surest, None] - from_s) * run.sample_rate_hz).astype(int) + np.arange(run.window)
    windows = soxr.resample(excerpt, rate_hz, run.sample_rate_hz).take(at, axis=0, mode="clip")
    edges_hz = signal_charts.mel_edges_hz(run.sample_rate_hz, _BANDS)
    lost = reliance(partial(diagnoser.logits, rpm=stream.rpm), windows, answer, edges_hz / run.sample_rate_hz)

    start_s, band = starts_s[surest[0]], lost.bands.argmax()
    patch = signal_charts.mel_patch(windows[0, :, 0], run.sample_rate_hz, start_s)
    top = max(1, np.ceil(2 * max(lost.bands.max(), lost.moments.max())) / 2)
    shares = Axis(
        "share of the lead that is lost", 0, top, [(each, f"{each:.0%}") for each in (0, top / 2, top)]
    )
    bands = [
        Box(
            (0, each),
            (at / _BANDS + 0.004, (at + 1) / _BANDS - 0.004),
            colour(answer),
            f"{low:.0f} to {high:.0f} Hz: {each:.0%}",
        )
        for at, (each, (low, high)) in enumerate(zip(lost.bands, pairwise(edges_hz), strict=True))
    ]
    times = pairwise(np.linspace(patch.x.low, patch.x.high, len(lost.moments) + 1))
    moments = [
        Box(when, (0, each), colour(answer), f"{each:.0%}")
        for each, when in zip(lost.moments, times, strict=True)
    ]
    return Grounds(
        answer=answer,
        start_s=start_s,
        band_hz=(edges_hz[band], edges_hz[band + 1]),
        lost=float(lost.bands[band]),
        charts=[
            patch,
            Chart("Hiding a band", shares, patch.y, boxes=bands),
            Chart("Hiding a moment", patch.x, Axis("", 0, top, shares.ticks), boxes=moments),
        ],
        excerpt_s=(from_s, to_s),
        **(_bearing(stream, excerpt, orders) if orders else {}),
    )


def _read(stream: Stream, start: int, stop: int) -> np.ndarray:
    with reading_errors(stream.name):
        samples = np.stack(
            [series[start:stop] for series in stream.series.values()], axis=1, dtype=np.float64
        )
    return (samples - samples.mean(axis=0)).astype(np.float32)


def _bearing(stream: Stream, excerpt: np.ndarray, orders: Mapping[str, float]) -> dict[str, Any]:
    if stream.rpm is None:
        return {"no_finding": "its shaft speed is not known."}
    channels = dict(zip(stream.series, excerpt.T, strict=True))
    try:
        check = check_bearing(stream.name, channels, stream.sample_rate_hz, stream.rpm, orders)
    except FdkerasError as error:
        return {"no_finding": str(error).removeprefix(f"{stream.name}: ")}
    return {
        "finding": check.finding,
        "channel": check.channel,
        "envelopes": tuple(signal_charts.marked_envelopes(check.evidence)),
    }
