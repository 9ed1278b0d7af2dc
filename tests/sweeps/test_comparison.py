import csv
import io
import json

import numpy as np

from fdkeras.datasets.windows import Segment, Windows
from fdkeras.sweeps.entrants import covering
from tests.helpers import recording, tone, write_wav


def test_short_windows_cover_each_clip_and_nothing_else():
    clips = Windows.tile([Segment(recording("a.wav", "a"), 500, 2700)], 1000)
    np.testing.assert_array_equal(covering(clips, 400).starts, [500, 800, 1100, 1500, 1800, 2100])


def test_models_share_a_test_a_failure_loses_no_other_and_nothing_trains_twice(
    command, tmp_path, monkeypatch
):
    def run_here(jobs, **_):  # The runner's own tests cover its processes.
        for at, job in enumerate(jobs):
            tried.append(name := str(job.func.__self__))
            yield at, MemoryError("too big") if name == "mscnn" else job()

    tried = []
    monkeypatch.setattr("fdkeras.sweeps.runner.run_jobs", run_here)
    for label in ("high", "low"):
        write_wav(tmp_path / "data" / label / "only.wav", tone(label, 12))
    compare = ("compare", "--data=data", "--epochs=1", "--yamnet=off", "--precision=float32")

    status, out, err = command(*compare, "--models=mscnn,wdcnn,fusion", "--format=json")
    found = json.loads(out)
    *ranked, failed = found["models"]
    assert (status, failed) == (1, {"model": "mscnn", "error": "MemoryError: too big"})
    assert "mscnn failed" in err
    assert (found["clips"], found["clip_s"], found["split"]["name"]) == (4, 1, "time")
    assert [np.sum(row["confusion"]) for row in ranked] == [4, 4]
    assert ranked == sorted(ranked, key=lambda row: (-row["accuracy"], row["latency_ms"]))
    records = [json.loads((tmp_path / row["run"] / "run.json").read_text()) for row in ranked]
    assert records[0]["data"] == records[1]["data"]
    assert {record["window"] for record in records} == {2048, 8000}

    status, out, err = command(*compare, "--models=fusion", "--format=csv")
    (row,) = csv.DictReader(io.StringIO(out))
    assert (status, row["accuracy"], row["split"], tried) == (0, "1.0", "time", ["mscnn", "wdcnn", "fusion"])
    assert "flatters its score" in err

    out = command(*compare, "--models=mscnn")[1]
    assert "Split: time. Test windows come from" in out
    assert "mscnn  failed" in out
