"""pandas' tables, whether in memory or in a Parquet file."""

from pathlib import Path

import pandas as pd
from pyarrow import parquet

from fdkeras.recordings import limits, timing
from fdkeras.recordings.contents import Contents, Metadata, distinct


def read_parquet(path: Path) -> Contents:
    with parquet.ParquetFile(path) as file:
        limits.check_channels(file.metadata.num_columns)
        limits.check_values(file.metadata.num_rows * file.metadata.num_columns)
        return of_table(file.read().to_pandas())


def of_table(table: pd.DataFrame | pd.Series) -> Contents:
    table = pd.DataFrame(table)
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        names = [name or "time" for name in table.index.names]
        table = table.reset_index(names=names, allow_duplicates=True)
    columns, units, start = {}, {}, None
    for name, (_, column) in zip(distinct(map(str, table.columns)), table.items(), strict=True):
        if column.dtype.kind in "Mm":
            start = start or (
                column.iloc[0].floor("us").to_pydatetime() if column.dtype.kind == "M" else None
            )
            column, units[name] = (column - column.iloc[0]).dt.total_seconds(), timing.CLOCK
        if column.dtype.kind in "iuf":
            columns[name] = column.to_numpy("float64", na_value=float("nan"))
    return timing.of_columns(columns, Metadata(start=start), units)
