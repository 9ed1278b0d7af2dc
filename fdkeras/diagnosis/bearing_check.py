"""What the envelope spectra of a recording's channels say of a known bearing. It needs no model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fdkeras.errors import BadSignalError, FdkerasError
from fdkeras.physics.bearings import Bearing, fault_orders_of, parse_fault_orders
from fdkeras.physics.evidence import FEWEST_TURNS, FaultEvidence, finding, gather_evidence

BearingChoice = str | int | Bearing | None
OrdersChoice = str | Mapping[str, float] | None


@dataclass(frozen=True)
class BearingCheck:
    channel: str
    evidence: dict[str, FaultEvidence]

    @property
    def finding(self) -> str:
        return finding(self.evidence)


def orders_of(bearing: BearingChoice, fault_orders: OrdersChoice, *, has_rpm: bool) -> dict[str, float]:
    """The fault orders from whichever of the two was given, or none."""
    if bearing is not None and fault_orders is not None:
        raise FdkerasError("Give either --bearing or --fault_orders, not both.")
    if not has_rpm and (bearing is not None or fault_orders is not None):
        raise FdkerasError("Fault frequencies follow from the shaft's speed. Pass --rpm.")
    if bearing is not None:
        return fault_orders_of(bearing)
    return {} if fault_orders is None else parse_fault_orders(fault_orders)


def check_bearing(
    path: str, channels: Mapping[str, np.ndarray], rate_hz: float, rpm: float, orders: Mapping[str, float]
) -> BearingCheck:
    """The check of the channel with the most evidence."""
    if (turns := len(next(iter(channels.values()))) / rate_hz * rpm / 60) < FEWEST_TURNS:
        raise BadSignalError(
            path,
            f"it covers {turns:.1f} turns of the shaft, and a finding needs {FEWEST_TURNS}. "
            "Record for longer.",
        )
    if (highest_hz := max(1, *orders.values()) * rpm / 60) > rate_hz / 8:
        raise FdkerasError(
            f"{path}: {rate_hz:g} Hz is too slow to show impacts at {highest_hz:.0f} Hz. Check --rpm, and "
            "that fault orders are multiples of the shaft's speed, not hertz."
        )
    checks = (
        BearingCheck(
            name, gather_evidence(series - float(series.mean(dtype=np.float64)), rate_hz, rpm, orders)
        )
        for name, series in channels.items()
    )
    return max(checks, key=_strength)


def _strength(check: BearingCheck) -> tuple[bool, float]:
    return check.finding != "none", max(each.evidence_db for each in check.evidence.values())
