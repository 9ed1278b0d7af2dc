"""Case Western Reserve University's bearing records: drive-end faults, read at the drive end."""

from fdkeras.datasets.catalogue import Catalogue, read_table
from fdkeras.errors import check_choice
from fdkeras.recordings.reading import Entry

URL = "https://engineering.case.edu/sites/default/files/"
_RPM_BY_LOAD_HP = {"0": 1797.0, "1": 1772.0, "2": 1750.0, "3": 1730.0}
_FAULT_LABELS = {
    "cwru": "{fault}{mils}",  # The LiteFormer paper's 10 classes, which leave out 28 mils.
    "cwru:A": "{fault}",  # The YAMNet paper's three labellings.
    "cwru:B": "{fault}{mils}",
    "cwru:C": "{fault}_{load_hp}",
}


def catalogue(name: str) -> Catalogue:
    check_choice("CWRU labelling", name, _FAULT_LABELS)
    table = {f"{row['record']}.mat": row for row in read_table("cwru.csv")}  # Those not used have no fault.
    rows = {
        file: row for file, row in table.items() if row["fault"] and (name, row["mils"]) != ("cwru", "028")
    }
    entries = [
        Entry(
            path=file,
            label="Normal" if row["fault"] == "Normal" else _FAULT_LABELS[name].format(**row),
            sample_rate_hz=48_000 if row["fault"] == "Normal" else 12_000,
            rpm=_RPM_BY_LOAD_HP[row["load_hp"]],
            channel="DE_time",
            group=row["fault"] + row["mils"],
            condition=f"{row['load_hp']} hp",
        )
        for file, row in rows.items()
    ]
    checksums = {file: row["sha256"] for file, row in table.items()}
    return Catalogue(name=name, url=URL, sample_rate_hz=12_000, entries=entries, sha256=checksums)
