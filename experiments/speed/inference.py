"""Contests in using a model: one window on a gateway, YAMNet's features, and `predict`."""

import contextlib
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from ai_edge_litert.interpreter import Interpreter

import fdkeras
from experiments.scale import write_signal
from experiments.speed.contest import Contest, Side, python
from experiments.speed.torch_twins import twin_of
from fdkeras.models import marks
from fdkeras.models.yamnet_weights import resolve_handle
from fdkeras.training.inference import Runner

_RNG = np.random.default_rng(0)


def one_window(cwru_dir: str, scratch: Path) -> Iterator[Contest]:
    """Our exports also check the signal and its familiarity, and the peers give logits alone."""
    diagnoser = fdkeras.train("cwru", data_dir=cwru_dir, model="liteformer", epochs=1)
    window, twin = _RNG.standard_normal((1, 2048, 1), np.float32), twin_of(diagnoser.model)
    with contextlib.redirect_stdout(sys.stderr):
        torch.onnx.export(twin, (torch.tensor(window),), scratch / "twin.onnx", input_names=["windows"])

    def litert(int8: bool) -> Side:
        path = fdkeras.export.write(diagnoser, scratch / f"{int8}.tflite", to="litert", int8=int8).path
        return partial(Interpreter(str(path), num_threads=1).get_signature_runner(), windows=window)

    def onnx(path: Path) -> Side:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return partial(onnxruntime.InferenceSession(path, options).run, None, {"windows": window})

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield Contest(
        work="One LiteFormer window, one thread",
        ours={
            "LiteRT": litert(int8=False),
            "LiteRT, int8 weights": litert(int8=True),
            "ONNX": onnx(fdkeras.export.write(diagnoser, scratch / "ours.onnx", to="onnx").path),
        },
        peers={
            "PyTorch eager": partial(torch.inference_mode()(twin), torch.tensor(window)),
            "ONNX Runtime on PyTorch's export": onnx(scratch / "twin.onnx"),
        },
        calls=50,
    )
    torch.set_num_threads(threads)


def yamnet_features(cwru_dir: str, scratch: Path) -> Iterator[Contest]:
    """Ours stop at layer 4 and make one patch of a second. The hub model runs all 14 layers on two."""
    import tensorflow_hub as hub

    theirs, clips = hub.load(resolve_handle(None)), _RNG.standard_normal((1000, 16_000), np.float32) / 10
    model = fdkeras.models.build("yamnet", num_classes=2, sample_rate_hz=16_000)
    ours = {
        "default features": partial(Runner(marks.up_to(model, marks.FROZEN)).on_array, clips[..., None], None)
    }
    yield Contest(
        work="YAMNet on 1,000 seconds",
        ours=ours,
        peers={
            "The hub model, clip by clip": lambda: [theirs(clip)[1].numpy() for clip in clips],
            "The hub model, in one call": lambda: theirs(clips.ravel())[1].numpy(),
        },
        calls=1,
    )


def predict(cwru_dir: str, scratch: Path) -> Iterator[Contest]:
    diagnoser = fdkeras.train("cwru", data_dir=cwru_dir, out=scratch / "fusion")
    write_signal(scratch / "hour.wav", 3600 * 12_000, 12_000, 0)

    def command() -> None:
        python("fdkeras", "predict", f"--run={scratch / 'fusion'}", "--rpm=1750", scratch / "hour.wav")

    second = partial(diagnoser.predict, _RNG.standard_normal(12_000), sample_rate_hz=12_000, rpm=1750)
    yield Contest(work="An hour at 12 kHz, with start-up", ours={"fdkeras predict": command}, calls=0)
    yield Contest(work="One second, warm", ours={"Diagnoser.predict": second}, calls=50)
