"""Fault frequencies from a bearing's geometry."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Bearing:
    """A rolling bearing whose outer race stands still. Its properties are multiples of shaft speed."""

    elements: int
    element_diameter_mm: float
    pitch_diameter_mm: float
    contact_angle_deg: float = 0.0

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
