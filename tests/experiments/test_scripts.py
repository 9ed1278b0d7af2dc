"""Each paper's script, end to end on a user's folder, cut down to seconds."""

import pandas as pd
import pytest

from tests.helpers import python, write_tones

pytest.importorskip("matplotlib")


@pytest.fixture
def script(tmp_path, pytestconfig):
    def call(name, *flags):
        places = [f"--data={write_tones(tmp_path / 'data', each=2)}", f"--store={tmp_path}/store"]
        arguments = ["-m", f"experiments.{name}", *places, f"--results={tmp_path}", "--epochs=1", *flags]
        return python(*arguments, cwd=pytestconfig.rootpath).stdout

    return call


def test_liteformer_paper(script, tmp_path):
    rows = ["--models=liteformer", "--noise_models=", "--imbalance_models=wdcnn"]
    out = script("liteformer_paper", *rows, "--seeds=1", "--half_windows=4")
    assert "241,539" in out  # The paper's size, less eight of its ten classes.
    parts = pd.read_csv(tmp_path / "liteformer_runs.csv").part.value_counts().to_dict()
    assert parts == {"clean": 1, "noise in test": 5, "imbalance": 2}
    assert len(list(tmp_path.glob("liteformer_*.png"))) == 4


def test_yamnet_paper(script, tmp_path, stand_in_yamnet):
    out = script(
        "yamnet_paper", f"--yamnet={stand_in_yamnet}", "--seeds=1", "--other_seeds=0", "--unfrozen_seeds=0"
    )
    assert "not the official ones. Split: random." in out
    assert pd.read_csv(tmp_path / "yamnet_runs.csv").test.tolist() == [1.0]
    assert len(list(tmp_path.glob("yamnet_*.png"))) == 4
