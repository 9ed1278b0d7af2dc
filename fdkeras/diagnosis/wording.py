"""Words and numbers that the pages and the terminal share."""

import math
from collections.abc import Mapping
from typing import Any

SIMULATED = "Simulated data: this says nothing about real machines."


def percent(share: float, digits: int = 1) -> str:
    """Only all is 100%, and only none is 0%."""
    step = 10 ** (-digits - 2)
    return f"{min(max(share, step), 1 - step) if 0 < share < 1 else share:.{digits}%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def span(accuracy_range: Mapping[str, Any]) -> str:
    """Rounded outwards, so that it always holds its score."""
    low, high = (round(100 * accuracy_range[end], 6) for end in ("low", "high"))
    return f"{math.floor(low)}% to {math.ceil(high)}%"
