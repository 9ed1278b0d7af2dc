"""Saves and opens run folders."""

import json
import math
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pooch

from fdkeras.datasets.copies import Fingerprints
from fdkeras.diagnosis.run import Run
from fdkeras.errors import FdkerasError
from fdkeras.folders import whole_folder
from fdkeras.layers import Novelty
from fdkeras.models import marks

FORMAT_VERSION = 2
_MODEL, _RECORD, _FINGERPRINTS = "model.keras", "run.json", "fingerprints.npy"
REPORT = "report.html"
CONTENTS = (_MODEL, _RECORD, _FINGERPRINTS, REPORT)
_CHECKSUMS = {"model_sha256": _MODEL, "fingerprints_sha256": _FINGERPRINTS}


def save_run(out: Path, model: keras.Model, run: Run, page: bytes | None, *, overwrite: bool) -> None:
    with whole_folder(out, overwrite=overwrite, contents=CONTENTS) as folder:
        model.save(folder / _MODEL)
        record = dict(vars(run))
        np.save(folder / _FINGERPRINTS, record.pop("fingerprints").landmarks)
        head = {key: pooch.file_hash(folder / name) for key, name in _CHECKSUMS.items()}
        record = {"format_version": FORMAT_VERSION} | head | record
        (folder / _RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")
        if page is not None:
            (folder / REPORT).write_bytes(page)


def open_run(folder: Path) -> tuple[keras.Model, Run, bytes | None]:
    if not (folder / _RECORD).is_file():
        raise FdkerasError(
            f"{folder} is not a run: it has no {_RECORD}. Pass the --out folder of a training."
        )
    try:
        record = json.loads((folder / _RECORD).read_text(encoding="utf-8"))
        if (version := record.pop("format_version")) > FORMAT_VERSION:
            raise FdkerasError(
                f"{folder} has run format {version}, and this fdkeras reads up to {FORMAT_VERSION}. "
                "Upgrade fdkeras."
            )
        for key, name in _CHECKSUMS.items():
            if (version > 1 or name == _MODEL) and record.pop(key) != pooch.file_hash(folder / name):
                raise ValueError(f"{name} does not match its checksum")
        # Safe mode refuses a model that carries code.
        model = keras.saving.load_model(folder / _MODEL, compile=False, safe_mode=True)
        if version == 1:
            run = _from_format_1(record, model)
        else:
            run = Run(**record, fingerprints=Fingerprints(np.load(folder / _FINGERPRINTS)))
        if not all(
            0 < each < math.inf for each in (run.sample_rate_hz, run.lowest_rate_hz, run.training_rms)
        ):
            raise ValueError(f"a rate or level in {_RECORD} is not above zero")
        if (model.inputs[0].shape[1:], model.output_shape[1]) != (
            (run.window, len(run.channels)),
            len(run.labels),
        ):
            raise ValueError(f"{_RECORD} does not describe {_MODEL}")
        page = (folder / REPORT).read_bytes() if (folder / REPORT).is_file() else None
    except FdkerasError:
        raise
    except Exception as error:  # JSON, zip, HDF5 and Keras each have their own.
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
        raise FdkerasError(f"The run in {folder} is damaged ({cause}). Copy or train it again.") from error
    return model, run, page


def _from_format_1(record: dict[str, Any], model: keras.Model) -> Run:
    """It has no fingerprints, and only `fusion` kept its speeds: the lowest and the highest."""
    novelty = marks.find(model, Novelty) if record["uses_rpm"] else None
    low, high = novelty.rpm_range.numpy().tolist() if novelty else (1, 1)
    speeds = np.geomspace(low, high, math.ceil(math.log2(high / low)) + 1).tolist() if novelty else []
    return Run(**record, speeds_rpm=speeds, fingerprints=Fingerprints())
