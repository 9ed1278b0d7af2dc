import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import fdkeras
from fdkeras.cli.main import COMMANDS
from tests.helpers import python, tone, write_wav


def test_the_demo_trains_from_a_flagfile_without_chatter_and_always_says_simulated(
    tmp_path, command, monkeypatch
):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")
    (tmp_path / "flags").write_text("--data=demo\n# A comment.\n--seed=1\n")
    done = python("-m", "fdkeras", "train", "--flagfile=flags", cwd=tmp_path)
    assert done.stdout.startswith("Simulated data")
    assert "Split: group. " in done.stdout
    assert "100.0%" not in done.stdout
    assert "The demo goes on without its YAMNet branch" in done.stderr
    assert {line.split()[0] for line in done.stderr.splitlines()} == {
        "Warning:",
        "Training",
        "Scored",
        "Saved",
    }

    assert done.stderr.endswith("Saved its report as runs/run-1/report.html.\n")

    run = f"--run={tmp_path / 'runs/run-1'}"
    real = write_wav(tmp_path / "real.wav", tone("low", rate=12_000), 12_000)
    assert command("predict", run, real, "--rpm=1750")[1].startswith("Simulated data")
    assert command("predict", run, real, "--rpm=1750", "--format=csv", "--report=p.html")[1].endswith(
        ",True\n"
    )
    write_wav(tmp_path / "new/normal/a.wav", tone("low", rate=12_000), 12_000)
    evaluated = command("evaluate", run, f"--data={tmp_path / 'new'}", "--rpm=1750", "--format=json")
    assert json.loads(evaluated[1])["simulated"]
    for page in ("runs/run-1/report.html", "p.html", "evaluation-1.html"):
        assert "Simulated data" in (tmp_path / page).read_text(encoding="utf-8")
    assert command("export", run, "--to=saved_model", f"--out={tmp_path / 'saved'}")[1].startswith(
        "Simulated data"
    )


def test_evaluate_names_its_split_and_what_it_left_out(command, run, tones):
    status, out, err = command("evaluate", f"--run={run}", f"--data={tones}", "--report=off")
    assert "95% range: 34% to 100%, from 2 recordings." in out
    assert (status, out[:15]) == (0, "Accuracy 100.0%")
    assert "Split: recording. Test recordings may come from the same bearings" in out
    assert "Left out what training used: all or part of 6 recordings" in err


def test_a_bad_file_is_a_row_and_an_exit_status_and_stops_no_other(command, run, tones):
    status, out, err = command("predict", f"--run={run}", "--format=csv", "gone.wav", tones / "low/0.wav")
    rows = [(row["label"], row["status"]) for row in csv.DictReader(io.StringIO(out))]
    assert (status, rows) == (1, [("", "bad_signal"), ("low", "ok")])
    assert err == "Error: gone.wav: there is no such file. Check the path.\n"


def test_per_window(command, run, tones):
    status, out, _ = command("predict", f"--run={run}", "--format=json", "--per_window", tones / "high/0.wav")
    rows = json.loads(out)
    assert (status, len(rows), rows[1]["start_s"], {row["label"] for row in rows}) == (0, 94, 0.032, {"high"})


def test_users_text_stays_text(command, diagnoser, tones, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fdkeras.Diagnoser(diagnoser.model, replace(diagnoser.run, labels=["=1+1", "[red]\x1b[2J"])).save("run")
    files = [shutil.copy(tones / "high/0.wav", "@a.wav"), shutil.copy(tones / "low/0.wav", "b.wav")]
    assert "\n'@a.wav,'=1+1," in command("predict", "--run=run", "--format=csv", *files)[1]
    assert r"[red]\x1b[2J" in command("predict", "--run=run", *files)[1]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["trian"], 1, "Unknown command 'trian'"),
        (["train"], 2, "--data"),
        (["train", "--data=demo", "--sead=1"], 2, "Did you mean: seed"),
        (["train", "--data=demo", "wdcnn"], 2, "flags only"),
        (["train", "--flagfile=gone"], 2, "gone"),
        (["train", "--data=nowhere"], 1, "no data at 'nowhere'"),
        (["predict", "--run=nowhere"], 2, "--data=SOURCE"),
        (["predict", "--run=nowhere", "a.wav", "--bearing=6205"], 2, "Add --report"),
        (["evaluate", "--run=nowhere", "--data=demo", "--report=pump.wav"], 1, "should end in .html"),
        (["compare", "--data=demo", "--models=wdcnn,wdcmm"], 1, "Unknown model 'wdcmm'"),
        (["export", "--run=nowhere", "--out=x"], 1, "nowhere is not a run"),
    ],
)
def test_a_mistake_gets_one_line(command, arguments, status, message):
    found, out, err = command(*arguments)
    assert (found, out, err.count("\n")) == (status, "", 1)
    assert message in err


@pytest.mark.parametrize("name", COMMANDS)
def test_help(command, name):
    assert COMMANDS[name] in command("--help")[1]
    status, out, _ = command(name, "--help")
    assert status == 0
    assert "\n  --" in out


def test_models_lists_counted_sizes_beside_the_papers(command, monkeypatch):
    monkeypatch.setattr("fdkeras.models.cost.PRESETS", {"liteformer": fdkeras.models.PRESETS["liteformer"]})
    assert command("models")[1].splitlines()[2].split()[:5] == [
        "liteformer",
        "242,059",
        "0.242",
        "62.030",
        "62.03",
    ]


def test_export_tells_of_a_file_that_it_passed_over(run, tmp_path):
    write_wav(tmp_path / "data/a.wav", tone("low")).with_name("pump.pdf").write_bytes(b"%PDF")
    done = python("-m", "fdkeras", "export", f"--run={run}", "--out=saved", "--data=data", cwd=tmp_path)
    assert done.stderr == "Warning: Passed over what isn't a recording: pump.pdf\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="This system has no device that is always full.")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_results_that_cannot_be_written_get_one_line(tones, unbuffered, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("/dev/full").open("w") as full:
        line = [sys.executable, "-m", "fdkeras", "inspect", tones / "low/0.wav"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith("Error: Can't write the results")
