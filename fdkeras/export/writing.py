"""Writes an export, reloads it and compares it with its run, before it takes its place."""

from pathlib import Path
from typing import Any

from fdkeras.datasets.sources import PathLike, Source
from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.errors import FdkerasError, check_choice, import_extra
from fdkeras.export import litert, onnx, saved_model
from fdkeras.export.agreement import Export, compare, probes
from fdkeras.folders import whole_file, whole_folder

FORMATS = {"saved_model": saved_model, "litert": litert, "onnx": onnx}
_TOLERANCES = {"saved_model": 1e-4, "litert": 1e-3, "onnx": 1e-3}
_FILES = {"litert": (".tflite", "ai_edge_litert"), "onnx": (".onnx", "onnxruntime")}


def write(
    diagnoser: Diagnoser,
    out: PathLike,
    *,
    to: str = "saved_model",
    int8: bool = False,
    overwrite: bool = False,
    data: Source | None = None,
    **reading: Any,
) -> Export:
    """Writes `out` as "saved_model", "litert" or "onnx". Only LiteRT can have `int8` weights.

    It is compared with the run on `data`, which is read with the keywords that `evaluate` takes, or
    else on made-up signals. An export in float32 is kept only if every probability agrees to 0.001,
    or to 0.0001 for a SavedModel.
    """
    check_choice("format", to, FORMATS)
    if int8 and to != "litert":
        raise FdkerasError("Only LiteRT has int8 weights. Pass --to=litert, or leave --int8 out.")
    out = Path(out).expanduser()
    if to in _FILES:
        suffix, runtime = _FILES[to]
        import_extra(runtime, to)
        if out.is_file() and out.suffix != suffix:
            raise FdkerasError(f"{out} exists, and is no {suffix} file to replace. Choose another --out.")
        destination = whole_file(out, overwrite=overwrite)
    else:
        destination = whole_folder(out, overwrite=overwrite, contents=saved_model.CONTENTS)
    with destination as written:
        on = probes(diagnoser, data, **reading)
        FORMATS[to].write(diagnoser, written, **{"int8": True} if int8 else {})
        tolerance = 1 if int8 else _TOLERANCES[to]
        return compare(
            diagnoser, FORMATS[to].reload(written), on, written=written, out=out, tolerance=tolerance
        )
