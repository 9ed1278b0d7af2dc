"""Any set that the library bearing-datasets has built, as a manifest."""

import logging
import os
from functools import partial
from typing import Any

import pandas as pd

from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.paderborn import unrar_advice
from fdkeras.errors import FdkerasError, check_choice, import_extra
from fdkeras.recordings.contents import Contents
from fdkeras.recordings.reading import Entry

PREFIX = "bearing-datasets:"
_BEST_QUANTITY_FIRST = ("acceleration", "velocity", "displacement", "sound_pressure", "unknown")

_log = logging.getLogger(__name__)


def manifest(source: str, root: str | os.PathLike[str] | None) -> Manifest:
    """`source` is bearing-datasets:NAME, with :COLUMN after it for labels other than `fault_type`."""
    name, _, label_column = source.removeprefix(PREFIX).partition(":")
    library = import_extra("bearing_datasets", "datasets")
    try:
        built = library.open(name, root=root)
    except (OSError, ValueError) as error:
        raise FdkerasError(
            f"bearing-datasets can't open {name!r} ({error}). Run `bearing-datasets build {name}`, or pass "
            "the folder that it built into as --data_dir." + (unrar_advice() if name == "paderborn" else "")
        ) from error
    table, label_column = built.metadata(), label_column or "fault_type"
    check_choice("label column", label_column, list(table.columns))
    quantities = table.get("quantity", pd.Series("unknown", table.index))
    quantity = next((each for each in _BEST_QUANTITY_FIRST if (quantities == each).any()), None)
    if quantity is None:
        raise FdkerasError(f"{name} has no vibration or sound channel. Build it with one.")
    table = table[quantities == quantity]
    if (unlabelled := table[label_column] == "unknown").any():
        _log.warning("Left out %d signals whose %s is unknown.", unlabelled.sum(), label_column)
    by_recording = table[~unlabelled].groupby("recording_id", sort=False)
    return Manifest(
        name=source, entries=[_entry(built, signals, label_column) for _, signals in by_recording]
    )


def _entry(built: Any, signals: pd.DataFrame, label_column: str) -> Entry:
    signals = signals[signals.fs == signals.fs.max()]
    first = signals.iloc[0]
    facts = {name: value for name, value in first.dropna().items() if value not in ("none", "unknown")}
    steady = facts.get("speed_profile", "constant") == "constant"
    rpm = float(facts.get("speed_rpm", 0)) if steady else 0
    return Entry(
        path=f"{built.name}/{first.recording_id}",
        label=str(first[label_column]),
        rpm=rpm if rpm > 0 else None,
        group=str(facts["bearing_id"]) if "bearing_id" in facts else None,
        condition=facts.get("operating_condition") or (f"{rpm:.0f} rpm" if rpm > 0 else None),
        contents=partial(
            _contents, built, dict(zip(signals.channel, signals.signal_id, strict=True)), first.fs
        ),
    )


def _contents(built: Any, signal_ids: dict[str, str], sample_rate_hz: float) -> Contents:
    return Contents.at_one_rate(
        {name: built.signal(each) for name, each in signal_ids.items()}, float(sample_rate_hz)
    )
