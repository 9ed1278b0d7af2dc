"""Charts as plain data, which a template turns into SVG. A hundred of them take a few milliseconds."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

INK = "#44505c"
_DISTINCT = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#b5558f",
    "#b88000",
    "#3fa3d6",
    "#5d3a9b",
    "#7a5230",
    "#6b8e00",
    "#444",
)
_DARK_TO_BRIGHT = np.array(
    [(0, 0, 4), (66, 10, 104), (147, 38, 103), (221, 81, 58), (252, 165, 10), (252, 255, 164)]
)
_MOST_COLUMNS = 400


def colour(number: int) -> str:
    """A class's colour. Past the first ten they are hard to tell apart, so pages number the classes too."""
    return _DISTINCT[number] if number < len(_DISTINCT) else f"hsl({number * 137.5 % 360:.0f},60%,40%)"


@dataclass(frozen=True)
class Axis:
    """`ticks` are values with their text."""

    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]] = ()

    @classmethod
    def ticked(cls, title: str, low: float, high: float, least_step: float = 0) -> Self:
        """With a few round ticks."""
        low, high = float(low), float(high if high > low else low + 1)
        rough = max((high - low) / 5, least_step)
        decade = 10.0 ** math.floor(math.log10(rough))
        step = next(each * decade for each in (1, 2, 5, 10) if each * decade >= rough * 0.999)
        values = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        return cls(title, low, high, [(value, f"{value:.9g}") for value in values])

    @classmethod
    def of_shares(cls, title: str) -> Self:
        return cls(title, 0, 1, [(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)])

    def share(self, values: ArrayLike) -> np.ndarray:
        """How far along the axis the values lie, from 0 to 1."""
        return np.clip((np.asarray(values, float) - self.low) / (self.high - self.low), 0, 1)


@dataclass(frozen=True)
class Line:
    x: np.ndarray
    y: np.ndarray
    colour: str = INK
    dashed: bool = False

    @classmethod
    def thinned(cls, x: np.ndarray, y: np.ndarray, colour: str = INK) -> Self:
        """A long line as the least and greatest value of each column, so that no peak is lost."""
        if len(x) <= 2 * _MOST_COLUMNS:
            return cls(x, y, colour)
        starts = np.linspace(0, len(x), _MOST_COLUMNS, endpoint=False).astype(int)
        extremes = np.column_stack([np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)])
        return cls(np.repeat(x[starts], 2), extremes.ravel(), colour)


@dataclass(frozen=True)
class Dot:
    """A `hint` shows under the pointer. With `text`, that is drawn in place of the dot."""

    x: float
    y: float
    colour: str = INK
    hint: str = ""
    hollow: bool = False
    radius: float = 4
    text: str = ""


@dataclass(frozen=True)
class Box:
    x: tuple[float, float]
    y: tuple[float, float]
    colour: str = INK
    hint: str = ""


@dataclass(frozen=True)
class Chart:
    """`picture` is the address of an image that fills the plot."""

    title: str
    x: Axis
    y: Axis
    lines: list[Line] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    picture: str = ""

    def left(self, x: float) -> str:
        return f"{self.x.share(x):.2%}"

    def top(self, y: float) -> str:
        return f"{1 - self.y.share(y):.2%}"

    def outline(self, box: Box) -> dict[str, str]:
        width, height = np.ptp(self.x.share(box.x)), np.ptp(self.y.share(box.y))
        return {
            "x": self.left(min(box.x)),
            "y": self.top(max(box.y)),
            "width": f"{width:.2%}",
            "height": f"{height:.2%}",
        }

    def points(self, line: Line) -> str:
        """In a square of 1,000 units."""
        places = np.rint(1000 * np.column_stack([self.x.share(line.x), 1 - self.y.share(line.y)]))
        return " ".join(map(str, places.astype(int).ravel().tolist()))


def picture_of(shares: np.ndarray) -> str:
    """A data address for an image of values from 0 (dark) to 1 (bright), with the first row at the bottom."""
    image = Image.fromarray(np.rint(63 * shares[::-1]).astype(np.uint8))
    steps = np.linspace(0, len(_DARK_TO_BRIGHT) - 1, 64)
    palette = [np.interp(steps, np.arange(len(each)), each) for each in _DARK_TO_BRIGHT.T]
    image.putpalette(np.column_stack(palette).astype(np.uint8).tobytes())
    image.save(file := io.BytesIO(), "png")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
