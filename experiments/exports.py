"""Each export's size, and its accuracy beside its run's, on held-out windows."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from absl import flags

import fdkeras
from experiments import common
from experiments.common import FLAGS
from fdkeras.datasets.splits import describe_split, split_recordings
from fdkeras.datasets.windows import Windows

_EXPORTS = {"LiteRT": ("litert", False), "LiteRT, int8": ("litert", True), "ONNX": ("onnx", False)}


def experiment() -> bool:
    from fdkeras.api import choose_window, train_on_split
    from fdkeras.export.writing import FORMATS
    from fdkeras.training.plan import make_plan

    data, rows = common.pin(FLAGS.data), {}
    dataset = data.load()
    for model in FLAGS.models:
        plan = make_plan(**common.plan(model))
        window = choose_window(plan, dataset)
        split = split_recordings(dataset.recordings, window=window)
        diagnoser, test = (
            train_on_split(plan, dataset, split, window=window),
            Windows.tile(split.test, window),
        )
        expected, truth = diagnoser.answer(test).probabilities, test.classes(diagnoser.labels)
        inputs = {"windows": test.cut()} | ({"rpm": test.rpm()} if diagnoser.run.uses_rpm else {})
        for name, (to, int8) in _EXPORTS.items():
            with tempfile.TemporaryDirectory() as scratch:
                export = fdkeras.export.write(diagnoser, Path(scratch, "model"), to=to, int8=int8)
                found = FORMATS[to].reload(export.path)(inputs)["probabilities"]
            rows[model, name] = {
                "kB": f"{export.size_bytes / 1000:,.0f}",
                "windows": len(test),
                "run's accuracy": f"{np.mean(expected.argmax(axis=1) == truth):.2%}",
                "export's": f"{np.mean(found.argmax(axis=1) == truth):.2%}",
                "same label": f"{np.mean(found.argmax(axis=1) == expected.argmax(axis=1)):.2%}",
                "largest gap": f"{np.abs(found - expected).max():.0e}",
            }
    title = f"Exports on {data.source}, split by {describe_split(split.kinds)['name']}"
    common.print_table(title, pd.DataFrame.from_dict(rows, orient="index"), common.data_note(data))
    return True


if __name__ == "__main__":
    common.define_flags("cwru")
    flags.DEFINE_list("models", ["fusion", "yamnet", "liteformer", "wdcnn"], "Each is trained once.")
    common.start(experiment)
