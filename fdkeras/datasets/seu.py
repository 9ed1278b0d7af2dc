"""Southeast University's gearbox records: the public stand-ins for the LiteFormer paper's Gearbox A and B."""

from pathlib import PurePosixPath

from fdkeras.datasets.catalogue import Catalogue, read_table
from fdkeras.errors import check_choice
from fdkeras.recordings.reading import Entry

URL = "https://raw.githubusercontent.com/cathysiyu/Mechanical-datasets/master/gearbox/"
_SAMPLE_RATE_HZ = 5120  # The 2000 in the files' headers is their bandwidth.
# The columns are: motor, planetary x y z, torque, parallel x y z. The paper names no axis, so we take x.
_COLUMNS = {"seu": 1, "seu:planetary": 1, "seu:parallel": 5}
_LABELS = (
    "Health",
    "Chipped",
    "Miss",
    "Root",
    "Surface",
    "Ball",
    "Comb",
    "Inner",
    "Outer",
)  # As in Table VII.


def catalogue(name: str) -> Catalogue:
    check_choice("SEU gearbox", name, _COLUMNS)
    checksums = {row["file"]: row["sha256"] for row in read_table("seu.csv")}
    entries = []
    for file in checksums:
        state, speed_hz, load = PurePosixPath(file).stem.split("_")
        entries.append(
            Entry(
                path=file,
                label=state.capitalize(),
                sample_rate_hz=_SAMPLE_RATE_HZ,
                rpm=60 * float(speed_hz),
                channel=_COLUMNS[name],
                condition=f"{speed_hz}_{load}",
            )
        )
    entries.sort(key=lambda entry: _LABELS.index(str(entry.label)))
    return Catalogue(name=name, url=URL, sample_rate_hz=_SAMPLE_RATE_HZ, entries=entries, sha256=checksums)
