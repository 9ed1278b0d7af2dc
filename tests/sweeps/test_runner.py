import json
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from fdkeras import FdkerasError
from fdkeras.cli.main import main
from fdkeras.sweeps.data import Data
from fdkeras.sweeps.runner import run_sweep
from fdkeras.sweeps.trials import Trial
from tests.helpers import tone, write_tones, write_wav
from tests.sweeps.tasks import Square


def tries(log):
    return {int(path.stem): path.read_text().split() for path in log.glob("*.tries")}


def squares(outcomes):
    return [outcome.result and outcome.result["square"] for outcome in outcomes]


def test_failures_are_reported_and_only_they_run_again(tmp_path):
    tasks = [Square(at, tmp_path, fate) for at, fate in enumerate(["", "raise", "die", ""])]
    outcomes = run_sweep(tasks, tmp_path / "store", workers=2)
    assert squares(outcomes) == [0, None, None, 9]
    assert outcomes[1].error == "ArithmeticError: no square today"
    assert squares(run_sweep([replace(task, fate="") for task in tasks], tmp_path / "store")) == [0, 1, 4, 9]
    assert {number: len(each) for number, each in tries(tmp_path).items()} == {0: 1, 1: 2, 2: 2, 3: 1}


def test_a_killed_sweep_resumes(tmp_path, pytestconfig):
    script = (
        "import sys, pathlib; from fdkeras.sweeps.runner import run_sweep\n"
        "from tests.sweeps.tasks import Square\n"
        "log = pathlib.Path(sys.argv[1]); run_sweep([Square(2, log), Square(3, log, 'hang')], log / 'store')"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=pytestconfig.rootpath) as sweep:
        while sweep.poll() is None and not (tries(tmp_path).get(3) and list(tmp_path.glob("store/*/done"))):
            time.sleep(0.02)
        sweep.kill()
    assert squares(run_sweep([Square(2, tmp_path), Square(3, tmp_path)], tmp_path / "store")) == [4, 9]
    assert {number: len(each) for number, each in tries(tmp_path).items()} == {2: 1, 3: 2}


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
    ) as cluster:
        yield cluster.scheduler_address


def test_a_dask_cluster_finishes_the_sweep_though_a_worker_is_killed(scheduler, tmp_path, tones):
    tasks = [Square(at, tmp_path, fate) for at, fate in enumerate(["", "die once", "raise", "", "", ""])]
    outcomes = run_sweep(tasks, tmp_path / "store", scheduler=scheduler)
    trial = Trial(data=Data.pin(str(tones)), plan={"model": "wdcnn", "changes": {"epochs": 1}})
    (trained,) = run_sweep([trial], tmp_path / "store", scheduler=scheduler)
    assert squares(outcomes) == [0, 1, None, 9, 16, 25]
    assert len(set(tries(tmp_path)[1])) == 2
    assert trained.result["test"]["accuracy"] > 0.9


def test_predict_gives_the_same_rows_on_a_cluster(scheduler, run, tones, monkeypatch, capsys):
    monkeypatch.chdir(tones)
    files = [str(path.relative_to(tones)) for path in tones.rglob("*.wav")]
    arguments = ["predict", f"--run={run}", "--format=json", *files[:3], "gone.wav", *files[3:]]
    here, there = (
        (main(arguments + more), json.loads(capsys.readouterr().out))
        for more in ([], [f"--scheduler={scheduler}"])
    )
    assert (here[0], there[0], len(there[1])) == (1, 1, 9)
    for ours, theirs in zip(here[1], there[1], strict=True):
        assert theirs.pop("probabilities") == pytest.approx(ours.pop("probabilities"), abs=1e-5)
        assert theirs == pytest.approx(ours, abs=1e-5)


def test_other_settings_or_data_are_another_trial_and_another_path_is_not(tmp_path):
    def trial(folder, **plan):
        return Trial(data=Data.pin(str(tmp_path / folder)), plan={"model": "vit"} | plan)

    for folder in "abcd":
        write_tones(tmp_path / folder, each=2, seconds=1)
    first = trial("a")
    write_wav(tmp_path / "c/low/0.wav", tone("low", 1, seed=5))
    (tmp_path / "d/low").rename(tmp_path / "d/lower")
    others = [
        trial("c"),
        trial("d"),
        trial("a", seed=1),
        trial("a", recipe="paper"),
        trial("a", options={"depth": 5}),
    ]
    others += [
        replace(first, train_snr_db=0),
        replace(first, split="time"),
        replace(first, train_shares={"low": 0.5}),
    ]
    assert first.identity() == trial("b").identity()
    assert all(other.identity() != first.identity() for other in others)

    write_wav(tmp_path / "a/low/0.wav", tone("low", 1, seed=5))
    with pytest.raises(FdkerasError, match="not what it was"):
        first.data.load()
