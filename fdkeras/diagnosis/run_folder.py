"""Saves and opens run folders."""

import json
import math
from dataclasses import asdict
from pathlib import Path

import keras
import pooch

import fdkeras.layers  # noqa: F401 (Registers our layers with Keras.)
from fdkeras.diagnosis.run import Run
from fdkeras.errors import FdkerasError
from fdkeras.folders import whole_folder

FORMAT_VERSION = 1
_MODEL, _RECORD = "model.keras", "run.json"
REPORT = "report.html"
CONTENTS = (_MODEL, _RECORD, REPORT)


def save_run(out: Path, model: keras.Model, run: Run, page: bytes | None, *, overwrite: bool) -> None:
    with whole_folder(out, overwrite=overwrite, contents=CONTENTS) as folder:
        model.save(folder / _MODEL)
        head = {"format_version": FORMAT_VERSION, "model_sha256": pooch.file_hash(folder / _MODEL)}
        (folder / _RECORD).write_text(json.dumps(head | asdict(run), indent=1), encoding="utf-8")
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
        if record.pop("model_sha256") != pooch.file_hash(folder / _MODEL):
            raise ValueError(f"{_MODEL} does not match its checksum")
        run = Run(**record)
        if not all(
            0 < each < math.inf for each in (run.sample_rate_hz, run.lowest_rate_hz, run.training_rms)
        ):
            raise ValueError(f"a rate or level in {_RECORD} is not above zero")
        # Safe mode refuses a model that carries code.
        model = keras.saving.load_model(folder / _MODEL, compile=False, safe_mode=True)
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
