"""Fault frequencies from a bearing's geometry."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fdkeras.errors import FdkerasError, check_choice, check_positive


@dataclass(frozen=True, kw_only=True)
class Bearing:
    """A rolling bearing whose outer race stands still. Its properties are multiples of shaft speed."""

    elements: int
    element_diameter_mm: float
    pitch_diameter_mm: float
    contact_angle_deg: float = 0.0

    def __post_init__(self) -> None:
        sized = 0 < self.element_diameter_mm < self.pitch_diameter_mm < math.inf
        if not (
            sized and self.elements >= 3 and self.elements % 1 == 0 and 0 <= self.contact_angle_deg <= 90
        ):
            raise FdkerasError(
                "A bearing has 3 or more elements, smaller than its pitch diameter, at 0 to 90 degrees. "
                "Check the geometry."
            )

    @property
    def _ratio(self) -> float:
        return (
            self.element_diameter_mm / self.pitch_diameter_mm * math.cos(math.radians(self.contact_angle_deg))
        )

    @property
    def ftf(self) -> float:
        """The cage's turns."""
        return (1 - self._ratio) / 2

    @property
    def bpfo(self) -> float:
        """Elements that pass a point of the outer race."""
        return self.elements * self.ftf

    @property
    def bpfi(self) -> float:
        """Elements that pass a point of the inner race."""
        return self.elements * (1 - self.ftf)

    @property
    def bsf(self) -> float:
        """An element's turns. Its defect strikes both races, so it shows at twice this."""
        return self.pitch_diameter_mm / (2 * self.element_diameter_mm) * (1 - self._ratio**2)


BEARINGS = {
    "6205": Bearing(elements=9, element_diameter_mm=7.94, pitch_diameter_mm=39.04),
    "6203": Bearing(elements=8, element_diameter_mm=6.746, pitch_diameter_mm=28.499),
}
ORDER_NAMES = ("bpfo", "bpfi", "bsf", "ftf")


def fault_orders_of(bearing: str | int | Bearing) -> dict[str, float]:
    """`bearing` may be a designation, or the fields of `Bearing` as name=number with commas between."""
    if not isinstance(bearing, Bearing):
        bearing = _parse_bearing(str(bearing))
    return {name: getattr(bearing, name) for name in ORDER_NAMES}


def parse_fault_orders(orders: str | Mapping[str, float]) -> dict[str, float]:
    """Any of the four, as in "bpfo=3.245,bpfi=4.755"."""
    found = _named_numbers(orders, "--fault_orders") if isinstance(orders, str) else dict(orders)
    for name in found or [""]:
        check_choice("fault order", name, ORDER_NAMES)
    check_positive(**found)
    return found


def _parse_bearing(text: str) -> Bearing:
    geometry = "elements=9,element_diameter_mm=7.94,pitch_diameter_mm=39.04[,contact_angle_deg=0]"
    if "=" not in text:
        number = re.search(r"\d{4,}", text)  # Makers' names, seals and clearances change nothing.
        if not number or number[0] not in BEARINGS:
            raise FdkerasError(
                f"Unknown bearing {text!r}. Known: {', '.join(BEARINGS)}. Give its --fault_orders, or its "
                f"geometry as in --bearing={geometry}."
            )
        return BEARINGS[number[0]]
    numbers: dict[str, Any] = _named_numbers(text, "--bearing")
    try:
        return Bearing(**numbers)
    except TypeError as error:
        raise FdkerasError(f"--bearing={text} is not a geometry. Write it as in {geometry}.") from error


def _named_numbers(text: str, flag: str) -> dict[str, float]:
    try:
        return {
            name.strip().lower(): float(value)
            for name, value in (each.split("=") for each in text.split(","))
        }
    except ValueError as error:
        raise FdkerasError(f"{flag}={text} should be pairs of name=number, with commas between.") from error
