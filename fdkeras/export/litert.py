"""A LiteRT file of built-in operations, in float32 or with int8 weights."""

import json
import zipfile
from pathlib import Path

import tensorflow as tf

from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.errors import import_extra
from fdkeras.export.agreement import Runtime
from fdkeras.export.serving import FACTS_FILE, facts, serving_function

# The layers whose weights become int8. Front ends, the match of spectra and the heads stay in float32.
# A dense layer that gives the embedding has lost its name to that output's.
_LEARNED_LAYERS = r"/(block|layer|time_conv|dense)(_\d+)?/|PartitionedCall"


def write(diagnoser: Diagnoser, path: Path, *, int8: bool = False) -> None:
    root = tf.Module()
    root.weights = [variable.value for variable in diagnoser.model.variables]
    root.serve = serving_function(diagnoser, text=False)  # LiteRT's CompiledModel has no string buffers.
    content = tf.lite.TFLiteConverter.from_concrete_functions(
        [root.serve.get_concrete_function()], root
    ).convert()
    path.write_bytes(_with_int8_weights(content) if int8 else content)
    with zipfile.ZipFile(path, "a") as archive:  # LiteRT's own way to pack files with a model.
        archive.writestr(FACTS_FILE, json.dumps(facts(diagnoser), indent=1))


def reload(path: Path) -> Runtime:
    interpreter = import_extra("ai_edge_litert.interpreter", "litert").Interpreter
    runner = interpreter(model_content=path.read_bytes()).get_signature_runner()
    return lambda inputs: runner(**inputs)


def _with_int8_weights(content: bytes) -> bytes:
    quantizer = import_extra("ai_edge_quantizer", "litert").Quantizer(bytearray(content))
    for operation in ("FULLY_CONNECTED", "CONV_2D"):
        quantizer.add_dynamic_config(_LEARNED_LAYERS, operation, num_bits=8)
    return bytes(quantizer.quantize(enable_progress_bar=False, enable_progress_report=False).quantized_model)
