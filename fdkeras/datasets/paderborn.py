"""Paderborn University's bearing records: the LiteFormer paper's 14 bearings, each of them a class."""

import shutil

from fdkeras.datasets.catalogue import Catalogue
from fdkeras.errors import check_choice
from fdkeras.recordings.reading import Entry

_BEARINGS = (
    *("K001", "KA04", "KA15", "KA16", "KA22", "KA30", "KB23"),
    *("KB24", "KB27", "KI14", "KI16", "KI17", "KI18", "KI21"),
)
_CONDITION = "N15_M07_F10"
_SAMPLE_RATE_HZ = 64_000
_HOW_TO_GET = (
    "Unpack the RAR archives of https://groups.uni-paderborn.de/kat/BearingDataCenter/ into it. Or install "
    "'fdkeras[datasets]', run `bearing-datasets build paderborn` and pass --data=bearing-datasets:paderborn."
)


def unrar_advice() -> str:
    """bearing-datasets would find out only after its download."""
    if shutil.which("unrar") or shutil.which("bsdtar"):
        return ""
    return " First install the program unrar or bsdtar: the archives need one, and this machine has neither."


def catalogue(name: str) -> Catalogue:
    check_choice("Paderborn set", name, ["paderborn"])
    entries = [
        Entry(
            path=f"{bearing}/{_CONDITION}_{bearing}_{repeat}.mat",
            label=bearing,
            sample_rate_hz=_SAMPLE_RATE_HZ,
            rpm=1500,
            channel="vibration_1",
            group=bearing,
            condition=_CONDITION,
        )
        for bearing in _BEARINGS
        for repeat in range(1, 21)
    ]
    return Catalogue(
        name=name,
        url=None,
        sample_rate_hz=_SAMPLE_RATE_HZ,
        entries=entries,
        sha256={},
        how_to_get=_HOW_TO_GET + unrar_advice(),
    )
