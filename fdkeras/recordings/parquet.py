"""Parquet tables."""

from pathlib import Path

import pandas as pd
from pyarrow import parquet

from fdkeras.recordings import limits, timing
from fdkeras.recordings.contents import Contents


def read_parquet(path: Path) -> Contents:
    with parquet.ParquetFile(path) as file:
        limits.check_channels(file.metadata.num_columns)
        limits.check_values(file.metadata.num_rows * file.metadata.num_columns)
        table = file.read().to_pandas()
    if table.index.name or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(names=table.index.name or "time")
    columns, units = {}, {}
    for name, column in table.items():
        if column.dtype.kind in "Mm":
            column, units[str(name)] = (column - column.iloc[0]).dt.total_seconds(), timing.CLOCK
        if column.dtype.kind in "iuf":
            columns[str(name)] = column.to_numpy("float64", na_value=float("nan"))
    return timing.of_columns(columns, units=units)
