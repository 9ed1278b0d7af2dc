"""An ONNX file of standard operators."""

import json
from pathlib import Path

from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.errors import import_extra
from fdkeras.export.agreement import Runtime
from fdkeras.export.serving import FACTS_FILE, facts, serving_function

_OPSET = 18
# The converter would turn a choice into two products and a sum, which let a NaN through.
_TRUE_SELECT = {"SelectV2": (lambda graph, node, name, arguments: node, ["Where"])}


def write(diagnoser: Diagnoser, path: Path) -> None:
    serve = serving_function(diagnoser)
    model, _ = import_extra("tf2onnx", "onnx").convert.from_function(
        serve, serve.input_signature, _OPSET, custom_op_handlers=_TRUE_SELECT
    )
    model.metadata_props.add(key=FACTS_FILE, value=json.dumps(facts(diagnoser)))
    path.write_bytes(model.SerializeToString())


def reload(path: Path) -> Runtime:
    session = import_extra("onnxruntime", "onnx").InferenceSession(path, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))
