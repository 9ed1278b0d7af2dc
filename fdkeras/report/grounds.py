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
    samples_each = evidence.window_s * stream.sample_rate_hz
    most = _EXCERPT_SAMPLES / max(1, len(stream.series) / 4) / samples_each
    if stream.rpm:  # The envelope analysis would stop there, perhaps short of the window.
        most = min(most, MOST_TURNS * 60 / stream.rpm / evidence.window_s)
    count = int(np.clip(most, 1, len(support)))
    first = int(np.clip(support.argmax() - count // 2, 0, len(support) - count))
    stop = len(stream) if first + count == len(support) else round((first + count) * samples_each)
    excerpt = _read(stream, round(first * samples_each), stop)

    at_rate = soxr.resample(excerpt, stream.sample_rate_hz, run.sample_rate_hz)
    windows = np.resize(at_rate, (count, run.window, excerpt.shape[1]))
    surest = np.argsort(-support[first : first + count], kind="stable")[:_OCCLUDED_WINDOWS]
    surest = surest[support[first + surest] >= support.max() / 2]
    edges_hz = signal_charts.mel_edges_hz(run.sample_rate_hz, _BANDS)
    lost = reliance(
        partial(diagnoser.logits, rpm=stream.rpm), windows[surest], answer, edges_hz / run.sample_rate_hz
    )

    start_s, band = (first + surest[0]) * evidence.window_s, lost.bands.argmax()
    patch = signal_charts.mel_patch(windows[surest[0], :, 0], run.sample_rate_hz, start_s)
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
        excerpt_s=(first * evidence.window_s, stop / stream.sample_rate_hz),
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
