"""LiteRT and ONNX."""

import json
import sys
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest
import tensorflow as tf
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.interpreter import Interpreter

import fdkeras
from fdkeras import FdkerasError
from fdkeras.export import litert, writing
from fdkeras.export.serving import STATUSES
from fdkeras.models import PRESETS, build
from fdkeras.models.presets import DETECTOR, find_preset
from tests.helpers import RATE, bearing

SUFFIXES = {"litert": ".tflite", "onnx": ".onnx"}
every_format = pytest.mark.parametrize("to", SUFFIXES)


def untrained(name, like):
    """Two channels and an odd window, with random weights everywhere, so that no head is all zero."""
    preset, rng = find_preset(name), np.random.default_rng(0)
    window = preset.shortest_window + 77
    shape = {"window": window, "channels": 2, "sample_rate_hz": RATE, "with_rpm": preset.whole}
    model = build(
        name, num_classes=2, pretrained=False, **shape, **{"depth": 1} if "depth" in preset.options else {}
    )
    for variable in model.trainable_variables:
        variable.assign_add(rng.normal(0, 0.003, variable.shape))
    return fdkeras.Diagnoser(
        model, replace(like.run, window=window, channels=["x", "y"], uses_rpm=preset.whole)
    )


@every_format
@pytest.mark.parametrize("name", [*sorted(PRESETS.keys() - {"fusion"}), DETECTOR])
def test_every_model_exports(name, to, diagnoser, tmp_path):
    export = fdkeras.export.write(untrained(name, diagnoser), tmp_path / "model", to=to)
    assert export.largest_gap < 1e-3
    assert export.size_bytes == (tmp_path / "model").stat().st_size


@every_format
def test_each_window_gets_the_verdict_of_predict(fusion_run, to, tmp_path):
    diagnoser, out = fdkeras.load(fusion_run), tmp_path / f"model{SUFFIXES[to]}"
    fdkeras.export.write(diagnoser, out, to=to)
    normal, faulty = bearing("normal", seconds=1), bearing("inner_race", seconds=1)
    windows = [
        40 * faulty + 3,
        normal,
        np.clip(normal, -2 * normal.std(), None),
        np.r_[normal[:-80], np.zeros(80)],
        np.sin(np.arange(RATE)) + normal / 100,
        np.zeros(RATE),
        np.r_[normal[1:], np.nan],
        np.r_[normal[1:], -np.inf],
    ]
    expected = [diagnoser.predict(each, sample_rate_hz=RATE, rpm=1500) for each in windows]
    statuses = [each.status for each in expected]
    assert statuses == ["ok", "ok", "uncertain", "uncertain", "unfamiliar", *["bad_signal"] * 3]

    runtime = writing.FORMATS[to].reload(out)
    inputs = {"windows": np.array(windows, "f4")[..., None], "rpm": np.full(len(windows), 1500, "f4")}
    found = runtime(inputs)
    assert np.take(STATUSES, found["status_index"]).tolist() == statuses
    assert np.take([*diagnoser.labels, ""], found["label_index"]).tolist() == [
        each.label for each in expected
    ]
    probabilities = [list(each.probabilities.values()) or [0] * 3 for each in expected]
    np.testing.assert_allclose(found["probabilities"], probabilities, atol=1e-3)
    for rpm in (0, np.nan):
        alone = runtime({"windows": inputs["windows"][:1], "rpm": np.array([rpm], "f4")})
        assert (STATUSES[alone["status_index"][0]], alone["probabilities"].sum()) == ("bad_signal", 0)
    in_hertz = runtime({"windows": inputs["windows"][:1], "rpm": np.array([25], "f4")})
    assert STATUSES[in_hertz["status_index"][0]] == "unfamiliar"

    if to == "litert":
        facts = zipfile.ZipFile(out).read("fdkeras.json")
        operations = {each["op_name"] for each in Interpreter(str(out))._get_ops_details()}
        assert not any(name.startswith(("Flex", "CUSTOM")) for name in operations)
        compiled = CompiledModel.from_file(str(out))
        names = compiled.get_signature_by_index(0)
        buffers = compiled.create_input_buffers(0), compiled.create_output_buffers(0)
        for name, buffer in zip(names["inputs"], buffers[0], strict=True):
            buffer.write(inputs[name][:1])
        compiled.run_by_index(0, *buffers)
        read = buffers[1][names["outputs"].index("probabilities")].read(3, np.float32)
        np.testing.assert_allclose(read, probabilities[0], atol=1e-3)
    else:
        (facts,) = (each.value for each in onnx.load(out).metadata_props if each.key == "fdkeras.json")
        assert {node.domain for node in onnx.load(out).graph.node} == {""}
        assert found["status"].astype(str).tolist() == statuses
        assert found["labels"].astype(str).tolist() == [each.label for each in expected]
    wanted = {"labels": diagnoser.labels, "sample_rate_hz": RATE, "window": RATE, "uses_rpm": True}
    assert json.loads(facts).items() >= wanted.items()


def test_int8_shrinks_the_learned_layers_and_leaves_the_front_end(diagnoser, tones, tmp_path):
    export = fdkeras.export.write(diagnoser, tmp_path / "a.tflite", to="litert", int8=True, data=tones)
    assert (export.made_up, export.same_label) == (False, 1)
    assert 0 < export.largest_gap < 0.05
    tensors = Interpreter(str(export.path)).get_tensor_details()
    assert {tuple(each["shape"]) for each in tensors if each["dtype"] == np.int8} == {(256, 64), (64, 256)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"probabilities": lambda p: p**2}, "differs from the run"),
        ({"status_index": np.zeros_like}, "dead"),
    ],
)
def test_an_export_that_answers_otherwise_is_not_kept(change, message, diagnoser, tmp_path, monkeypatch):
    def reload(path, real=litert.reload):
        runtime = real(path)
        return lambda inputs: {k: change.get(k, np.asarray)(v) for k, v in runtime(inputs).items()}

    monkeypatch.setattr(litert, "reload", reload)
    with pytest.raises(FdkerasError, match=message):
        fdkeras.export.write(diagnoser, tmp_path / "a.tflite", to="litert")
    assert not list(tmp_path.iterdir())


def test_the_check_runs_without_tf32_and_puts_it_back(diagnoser, tmp_path, monkeypatch):
    enabled, seen, real = tf.config.experimental.tensor_float_32_execution_enabled, set(), litert.reload
    monkeypatch.setattr(
        litert, "reload", lambda path: lambda inputs: seen.add(enabled()) or real(path)(inputs)
    )
    fdkeras.export.write(diagnoser, tmp_path / "a.tflite", to="litert")
    assert (seen, enabled()) == ({False}, True)


def test_mistakes_are_named_before_any_work(diagnoser, run, tmp_path, monkeypatch):
    (tmp_path / "a.onnx").write_text("earlier")
    with pytest.raises(FdkerasError, match="--overwrite"):
        fdkeras.export.write(diagnoser, tmp_path / "a.onnx", to="onnx")
    with pytest.raises(FdkerasError, match=r"no \.onnx file"):
        fdkeras.export.write(diagnoser, run / "model.keras", to="onnx", overwrite=True)
    with pytest.raises(FdkerasError, match="Only LiteRT"):
        fdkeras.export.write(diagnoser, tmp_path / "b.onnx", to="onnx", int8=True)
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(FdkerasError, match=r"pip install 'fdkeras\[litert\]'"):
        fdkeras.export.write(diagnoser, tmp_path / "a.tflite", to="litert")
