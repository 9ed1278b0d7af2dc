"""Tables of numbers in text files, with whatever a logger or a spreadsheet wrote above them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fdkeras.recordings import timing
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.text_layout import find_layout, open_text


def read_text(path: Path) -> Contents:
    layout = find_layout(path)
    with open_text(path) as file:
        for _ in range(layout.lines_above):
            file.readline()
        table = pd.read_csv(
            file,
            sep=layout.separator or r"\s+",
            decimal=layout.decimal,
            names=range(layout.width),
            dtype={at: str for at, kind in enumerate(layout.kinds) if kind == "clock"},
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    table = table.loc[: table.last_valid_index()]
    clocks = {name: timing.CLOCK for at, name in layout.names.items() if layout.kinds[at] == "clock"}
    columns = {
        name: (_seconds if name in clocks else _numbers)(table[at]) for at, name in layout.names.items()
    }
    filled = table.notna().any(axis=1).to_numpy()
    facts: dict[str, Any] = {"stated_hz": layout.stated_hz, "units": layout.units | clocks}
    contents = timing.of_columns({name: series[filled] for name, series in columns.items()}, **facts)
    # A row of empty cells is a lost sample, unless a time axis or a counter shows that none is missing.
    return contents if contents.axes or filled.all() else timing.of_columns(columns, **facts)


def _numbers(column: pd.Series) -> np.ndarray:
    """A cell that isn't a number becomes NaN, which is refused if this column is the one chosen."""
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(
            column.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-"), errors="coerce"
        )
    return column.to_numpy(dtype=np.float64)


def _seconds(column: pd.Series) -> np.ndarray:
    """Seconds from the first stamp. Dates are left out, since their order of day and month is unknown."""
    parts = column.str.extract(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)").fillna({0: "0"})
    seconds = np.transpose([_numbers(parts[at]) for at in range(3)]) @ (3600, 60, 1)
    return np.unwrap(seconds - seconds[0], period=86_400)
