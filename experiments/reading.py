"""How fast text is read beside pyarrow."""

import statistics
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from absl import flags
from pyarrow import csv

from experiments import common
from experiments.common import FLAGS
from fdkeras.recordings.reading import Entry, read_contents, read_recording

_RATE_HZ, _ROUNDS = 25_600, 15
_LVM_HEADER = (
    "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t.\nX_Columns\tOne\n***End_of_Header***\t\n\t\n"
    "Channels\t2\t\t\nX_Dimension\tTime\tTime\t\n***End_of_Header***\t\t\t\nX_Value\tx\ty\tComment\n"
)


def rows(seconds: int, separator: str = ",", first: int = 0) -> str:
    """Time and two channels of made-up signal."""
    times = first + np.arange(seconds * _RATE_HZ) / _RATE_HZ
    table = pd.DataFrame(np.c_[times, np.random.default_rng(first).normal(size=(len(times), 2))])
    return table.to_csv(sep=separator, float_format="%.7f", header=False, index=False)


def times(folder: Path, seconds: int) -> dict[str, str]:
    """The medians, with each way taking its turn in every round."""
    (table := folder / "a.csv").write_text("time,x,y\n" + rows(seconds))
    (lvm := folder / "a.lvm").write_text(_LVM_HEADER + rows(seconds, "\t"))
    ways: dict[str, Callable[[], Any]] = {
        "pyarrow.csv.read_csv": partial(csv.read_csv, table),
        "CSV": partial(read_contents, Entry(path=str(table))),
        "LVM": partial(read_contents, Entry(path=str(lvm))),
        "CSV, with the signal's checks and digest": partial(
            read_recording, Entry(path=str(table)), channel="all"
        ),
    }
    rounds = [[timeit.timeit(way, number=1) for way in ways.values()] for _ in range(_ROUNDS)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    return {
        name: f"{1000 * each:.1f} ({each / medians[0]:.2f}x)"
        for name, each in zip(ways, medians, strict=True)
    }


def experiment() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        found = {f"{seconds} s": times(Path(scratch), int(seconds)) for seconds in FLAGS.seconds}
    common.print_table("Milliseconds to read time and two channels at 25.6 kHz", pd.DataFrame(found), "")
    return True


if __name__ == "__main__":
    flags.DEFINE_list("seconds", ["1", "10", "60", "300"], "The lengths of the files.")
    common.start(experiment)
