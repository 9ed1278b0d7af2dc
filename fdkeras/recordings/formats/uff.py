"""Universal File Format 58 and 58b."""

from pathlib import Path
from typing import Any

import numpy as np
import pyuff

from fdkeras.recordings import timing
from fdkeras.recordings.contents import Contents, Metadata, distinct, spectrum
from fdkeras.recordings.metadata import search, unit_name

_FUNCTION, _GENERAL, _TIME_RESPONSE = 58, 0, 1
_AXIS_UNITS = {18: "Hz", 19: "cpm", 20: "orders"}  # By the abscissa's data type.


def read_uff(path: Path) -> Contents:
    file = pyuff.UFF(str(path))
    types = file.get_dataset_types()
    functions = [file.read_datasets(int(at)) for at in np.flatnonzero(np.equal(types, _FUNCTION))]
    with path.open("rb") as raw:  # pyuff passes over a last data set that has no closing line.
        raw.seek(max(0, path.stat().st_size - 200))
        if not raw.read().rstrip().endswith(b"    -1"):
            raise ValueError("its last data set is not closed")
    contents = Contents()
    for name, each in zip(distinct(f"{each['id1']}".strip() for each in functions), functions, strict=True):
        unit = (
            _AXIS_UNITS.get(each["abscissa_spec_data_type"])
            or unit_name(each["abscissa_axis_units_lab"])
            or "s"
        )
        settings = [f"x unit: {unit}", f"date: {each['id3']}"]
        if each["abscissa_spacing"]:
            facts = search([*settings, f"dt: {each['abscissa_inc']:.5e}"])
        else:
            facts = timing.of_columns({"time": each["x"], "y": each["data"].real}, search(settings)).metadata[
                "y"
            ]
        facts |= Metadata(unit=unit_name(each["ordinate_axis_units_lab"]), fault=_fault(name, each))
        contents.add(Contents({name: each["data"].real}, {name: facts}))
    return contents


def _fault(name: str, function: dict[str, Any]) -> str:
    if np.iscomplexobj(function["data"]) or function["func_type"] not in (_GENERAL, _TIME_RESPONSE):
        return spectrum(f"{name} is of function type {function['func_type']}")
    if len(function["data"]) != function["num_pts"]:
        return f"{name} has {len(function['data'])} of its {function['num_pts']} samples. Save it again."
    return ""
