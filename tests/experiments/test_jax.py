"""The LiteFormer paper's protocol on JAX, cut down to seconds."""

import importlib.util
import json
import os

import pandas as pd
import pytest

from tests.helpers import python, write_tones


@pytest.mark.skipif(not importlib.util.find_spec("jax"), reason="jax is not installed")
def test_stacked_seeds_learn_apart_and_are_kept(tmp_path, pytestconfig):
    places = [
        f"--data={write_tones(tmp_path / 'data', each=2)}",
        f"--store={tmp_path}",
        f"--results={tmp_path}",
    ]
    rows = ["--models=wdcnn=2", "--noise_models=", "--imbalance_models="]
    sizes = ["--epochs=10", "--half_windows=4", "--batch_size=4"]
    command = ["-m", "experiments.liteformer_jax", *places, *rows, *sizes]
    options = {"cwd": pytestconfig.rootpath, "env": os.environ | {"JAX_PLATFORMS": "cpu"}}

    first = python(*command, **options)
    assert "Run by JAX on cpu." in first.stdout
    runs = pd.read_csv(tmp_path / "liteformer_jax_runs.csv")
    assert runs[runs.part == "clean"].set_index("seed").accuracy.to_dict() == {0: 1, 1: 1}
    assert (runs.part == "noise in test").sum() == 10
    (result,) = tmp_path.glob("*/done/result.json")
    losses = [run["history"]["loss"] for run in json.loads(result.read_text())["result"]["runs"]]
    assert losses[0] != losses[1]

    again = python(*command, **options)
    assert "0 of 1 runs are to do" in again.stderr
    assert again.stdout == first.stdout
