"""What all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


@contextmanager
def panels(
    path: Path, title: str, note: str, *, rows: int, columns: int, inches: tuple[float, float]
) -> Iterator[Any]:
    """Yields a grid of axes, each of that size, and saves them. Labels are never read as mathematics."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure((inches[0] * columns, inches[1] * rows + 0.4), layout="constrained")
        figure.suptitle(f"{title}\n{note}".strip())
        yield figure.subplots(rows, columns, squeeze=False)
        figure.savefig(path, dpi=80)
