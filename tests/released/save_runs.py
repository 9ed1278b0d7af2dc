"""Saves small runs on simulated data, and their answers, into a new folder named after the release.

Run it once for each release, with that release installed: python save_runs.py FOLDER
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tensorflow as tf

import fdkeras

RATE, RPM = 2000, 1500
IMPACTS_PER_TURN = {"normal": 0, "inner": 5.4, "outer": 3.6}
RUNS = {
    "fusion_with_rpm": {"rpm": RPM, "yamnet": "yamnet"},
    "fusion": {"yamnet": "off"},
    "detector": {"rpm": RPM, "healthy_only": True},
    "network": {"model": "liteformer", "depth": 1, "window": 500, "epochs": 3},
}


def signal(label, seed, seconds=3):
    """A shaft line and a resonance, which is rung by noise and by the fault's impacts."""
    rng, turns = np.random.default_rng([seed, len(label), ord(label[0])]), np.arange(seconds * RATE) / 80
    impacts = np.diff(np.floor(turns * IMPACTS_PER_TURN[label] + rng.uniform()), prepend=0)
    force, ringing = rng.normal(size=len(turns)) + 10 * impacts, np.arange(40)
    response = np.exp(-ringing / 4) * np.sin(ringing * (2.2 if label == "inner" else 1.6))
    shaft = np.sin(2 * np.pi * (turns + rng.uniform()))
    return np.float32(np.convolve(force, response, "same") + shaft + rng.normal(0, 0.3, len(turns)))


def save_random_yamnet(folder):
    """YAMNet's 110 variables in its order. Kernels have few distinct values, so that they compress."""
    rng, shapes, width, arrays = np.random.default_rng(0), [(3, 3, 1, 32)], 32, []
    for filters in (64, 128, 128, 256, 256, *[512] * 6, 1024, 1024):
        shapes += [(3, 3, width, 1), (1, 1, width, filters)]
        width = filters
    for shape in shapes:
        outputs, fan_in = (shape[2], 9) if shape[3] == 1 else (shape[3], np.prod(shape[:3]))
        kernel = rng.choice([-1, 1], shape) * (2 / fan_in) ** 0.5
        arrays += [kernel, *rng.normal(0, 0.1, (2, outputs)), rng.uniform(0.8, 1.2, outputs)]
    module = tf.Module()
    module.weights = [tf.Variable(each, dtype="float32") for each in [*arrays, np.zeros(1), np.zeros(1)]]
    call = tf.function(lambda x: x * tf.add_n(list(map(tf.reduce_sum, module.weights))), autograph=False)
    tf.saved_model.save(module, folder, signatures=call.get_concrete_function(tf.TensorSpec([None])))


def save_runs(out):
    rows = [(f"{label}{seed}.npy", label, seed) for label in IMPACTS_PER_TURN for seed in range(4)]
    for path, label, seed in rows:
        np.save(path, signal(label, seed))
    pd.DataFrame(rows, columns=["path", "label", "group"]).to_csv("manifest.csv", index=False)
    save_random_yamnet("yamnet")
    recordings = {label: signal(label, 9) for label in IMPACTS_PER_TURN}
    recordings["between"] = recordings["normal"] + 0.5 * recordings["outer"]
    recordings["trained_on"] = signal("normal", 0)
    answers = {}
    for name, settings in RUNS.items():
        fdkeras.train("manifest.csv", out=out / name, sample_rate_hz=RATE, precision="float32", **settings)
        predict = fdkeras.load(out / name).predict
        found = {key: predict(x, sample_rate_hz=RATE, rpm=RPM) for key, x in recordings.items()}
        answers[name] = {
            key: each.as_dict() | {"windows": [window.probabilities for window in each.windows()]}
            for key, each in found.items()
        }
    np.savez(out / "recordings.npz", **recordings)
    (out / "answers.json").write_text(json.dumps(answers, indent=1))


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        save_runs(folder)
