import json
import logging
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

from fdkeras import FdkerasError
from fdkeras.cli.main import main
from fdkeras.datasets.manifest import of_recordings
from fdkeras.sweeps import fleet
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


def cluster(workers, threads=1):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
    )


@pytest.fixture(scope="module")
def scheduler():
    with cluster(2) as local:
        yield local.scheduler_address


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


def test_loading_data_leaves_the_callers_logging_as_it_was(tones):
    logging.disable(logging.ERROR)
    try:
        Data.pin(str(tones), rpm=7).load()
        assert logging.root.manager.disable == logging.ERROR
    finally:
        logging.disable(logging.NOTSET)


def test_a_job_that_always_kills_its_worker_fails_alone(tmp_path):
    import dask

    tasks = [Square(at, tmp_path, fate) for at, fate in enumerate(["hang", "die", "", ""])]
    # With no second chance, Dask blames both of the jobs that were on the worker.
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), cluster(1, threads=2) as local:

        def release():
            while len(tries(tmp_path).get(0, [])) < 2 and not (tmp_path / "go").exists():
                time.sleep(0.02)
            (tmp_path / "go").touch()

        threading.Thread(target=release, daemon=True).start()
        outcomes = run_sweep(tasks, tmp_path / "store", scheduler=local.scheduler_address)
    (tmp_path / "go").touch()
    assert squares(outcomes) == [0, None, 4, 9]
    assert "KilledWorker" in outcomes[1].error


def test_a_file_that_kills_its_job_costs_one_row(run, tones, monkeypatch):
    def run_jobs(jobs, scheduler):
        for at, job in enumerate(jobs):
            yield at, MemoryError() if any(each.path == "deadly" for each in job.args[2].entries) else job()

    monkeypatch.setattr(fleet, "run_jobs", run_jobs)
    files = [*[tones / "low/0.wav"] * 9, "deadly", *[tones / "high/0.wav"] * 9]
    found = list(fleet.predict_on_cluster(run, of_recordings(files), scheduler="cluster"))
    assert [each.label for each in found] == [*["low"] * 9, "", *["high"] * 9]
    assert "the cluster failed on it" in found[9].reason


def test_a_cluster_with_no_workers_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("fdkeras.sweeps.executors.WORKER_TIMEOUT_S", 0.3)
    with cluster(0) as local, pytest.raises(FdkerasError, match=r"no workers.*dask worker"):
        run_sweep([Square(2, tmp_path)], tmp_path / "store", scheduler=local.scheduler_address)
