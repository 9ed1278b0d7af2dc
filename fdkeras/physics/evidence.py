"""How strongly a signal's impacts repeat at each of a bearing's fault frequencies, and what that comes to."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fdkeras.physics.envelope import EnvelopeView, envelope_views

FEWEST_TURNS = 8
# Each fault's frequency, how often it strikes for each of those, and the frequency that modulates it.
_FAULTS = {
    "outer_race": ("bpfo", 1, None),
    "inner_race": ("bpfi", 1, "shaft"),
    "rolling_element": ("bsf", 2, "ftf"),
    "cage": ("ftf", 1, None),
}
_HARMONICS = np.arange(1, 5)
_SLIP = 0.02  # How far from its calculated frequency a fault may show.
_CLEAR_DB = 16  # Evidence that is a finding, whatever else shows.
_LEAST_DB, _LEAST_LEAD_DB = 8, 6  # Weaker evidence must also stand out from that of the other faults.


@dataclass(frozen=True, kw_only=True)
class FaultEvidence:
    """Lines are (Hz, dB over the background), in the `view` where this fault shows best.

    `evidence_db` is the harmonics' mean, less whatever the shaft's own harmonics would explain.
    """

    expected_hz: float
    evidence_db: float
    harmonics: list[tuple[float, float]]
    sidebands: list[tuple[float, float]]
    view: EnvelopeView


def gather_evidence(
    samples: np.ndarray, sample_rate_hz: float, rpm: float, orders: Mapping[str, float]
) -> dict[str, FaultEvidence]:
    """The evidence for each fault whose frequency is among `orders`."""
    shaft_hz = rpm / 60
    hz = {name: order * shaft_hz for name, order in {**orders, "shaft": 1}.items()}
    expected = {fault: hz[name] * strikes for fault, (name, strikes, _) in _FAULTS.items() if name in hz}
    views = envelope_views(
        samples, sample_rate_hz, shaft_hz, _HARMONICS[-1] * (1 + _SLIP) * max(expected.values())
    )
    return {
        fault: max(
            (_evidence(view, each, shaft_hz, hz.get(_FAULTS[fault][2] or "")) for view in views),
            key=lambda found: found.evidence_db,
        )
        for fault, each in expected.items()
    }


def _evidence(
    view: EnvelopeView, expected_hz: float, shaft_hz: float, sideband_hz: float | None
) -> FaultEvidence:
    tried = expected_hz * np.linspace(1 - _SLIP, 1 + _SLIP, 161)[:, None]
    levels = view.at(tried * _HARMONICS)
    # Without its first harmonic, a family is another's, whose lines these happen to meet.
    evidence = np.minimum(levels.mean(axis=1), 2 * levels[:, 0])
    order = round(expected_hz / shaft_hz)
    if order > 1 and abs(expected_hz / shaft_hz / order - 1) < 2 * _SLIP:
        between = np.array([each for each in range(1, 3 * order) if each % order])
        evidence -= np.maximum(view.at(tried / order * between).mean(axis=1), 0)
    harmonics = tried[evidence.argmax()] * _HARMONICS
    sidebands = (
        np.add.outer(harmonics[:2], [-sideband_hz, sideband_hz]).ravel() if sideband_hz else np.empty(0)
    )

    def lines(hz: np.ndarray) -> list[tuple[float, float]]:
        return list(zip(hz.round(2).tolist(), view.at(hz).round(1).tolist(), strict=True))

    return FaultEvidence(
        expected_hz=expected_hz,
        evidence_db=float(evidence.max()),
        harmonics=lines(harmonics),
        sidebands=lines(sidebands),
        view=view,
    )


def finding(evidence: Mapping[str, FaultEvidence]) -> str:
    """The fault with the most evidence, or "none" if that is weak or doesn't stand out."""
    levels = {fault: each.evidence_db for fault, each in evidence.items()}
    best = max(levels, key=levels.__getitem__)
    companions = (
        {best, "cage"} if best == "rolling_element" else {best}
    )  # A damaged element rides in the cage.
    rival = max((level for fault, level in levels.items() if fault not in companions), default=_LEAST_DB / 2)
    return best if levels[best] >= min(_CLEAR_DB, max(_LEAST_DB, rival + _LEAST_LEAD_DB)) else "none"
