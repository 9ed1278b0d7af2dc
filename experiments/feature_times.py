"""Times each feature through the commands, the functions and the estimator, on small and large inputs."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fdkeras
from experiments import common
from experiments.speed.contest import python
from fdkeras.recordings.reading import Entry, read_recording
from tests.recordings.writers import WRITERS

_RATE_HZ = 25_600
_SECONDS = {"1 s": 1, "60 s": 60}
_FORMATS = ("16.wav", "a.flac", "5.mat", "73.mat", "a.npy", "a.npz", "a.tdms", "58.uff", "58b.unv", "a.lvm")
_TABLES = ("a.h5", "a.parquet", "a.csv", "a.tsv", "a.txt")

Work = tuple[str, str, Callable[[], Any]]  # The feature, the input's size, and the call.


def signal(seconds: int, kind: int = 0, channels: int = 1) -> np.ndarray:
    tone = np.sin(np.arange(seconds * _RATE_HZ) * (kind + 1) / 3)[:, None]
    return 0.2 * tone + np.random.default_rng().normal(0, 0.1, (len(tone), channels))


def reading(folder: Path) -> Iterator[Work]:
    for size, seconds in _SECONDS.items():
        for name in _FORMATS + _TABLES:
            WRITERS[name][0](folder / name, signal(seconds, channels=2), _RATE_HZ)
            entry = Entry(path=str(folder / name))
            yield f"Read 2 channels of {name}", size, partial(read_recording, entry, channel="all")
        yield "Resample them to 12 kHz", size, partial(read_recording(entry, channel="all").resampled, 12_000)


def using(folder: Path) -> Iterator[Work]:
    write_wav, run = WRITERS["16.wav"][0], folder / "run"
    for size, seconds in _SECONDS.items():
        data = folder / f"data{seconds}"
        for kind, number in np.ndindex(3, 4):
            (data / str(kind)).mkdir(parents=True, exist_ok=True)
            write_wav(file := data / f"{kind}/{number}.wav", signal(seconds, kind), _RATE_HZ)
        yield (
            "`fdkeras.train`, 12 files",
            size,
            partial(fdkeras.train, data, out=run, rpm=1500, overwrite=True),
        )
        diagnoser, new = fdkeras.load(run), folder / f"new{seconds}"
        for kind in range(3):
            (new / str(kind)).mkdir(parents=True)
            write_wav(new / f"{kind}/0.wav", signal(seconds, kind), _RATE_HZ)
        diagnoser.predict(file, rpm=1500)  # Traces the model.
        page = partial(Path.with_name, run)
        calls: dict[str, Callable[[], Any]] = {
            "`fdkeras.inspect`": partial(fdkeras.inspect, file, rpm=1500, bearing="6205"),
            "`Diagnoser.predict`": partial(diagnoser.predict, file, rpm=1500),
            "`report.of_predictions`, 3 files": partial(
                fdkeras.report.of_predictions,
                diagnoser,
                new,
                page(f"p{seconds}.html"),
                rpm=1500,
                bearing="6205",
            ),
            "`report.of_evaluation`, 3 files": partial(
                fdkeras.report.of_evaluation, diagnoser, new, page(f"e{seconds}.html"), rpm=1500
            ),
            "`fdkeras inspect`": partial(python, "fdkeras", "inspect", file, "--rpm=1500", "--bearing=6205"),
            "`fdkeras evaluate`, 3 files": partial(
                python, "fdkeras", "evaluate", f"--run={run}", f"--data={new}", "--rpm=1500", "--report=off"
            ),
        }
        yield from ((name, size, call) for name, call in calls.items())
        labels = np.arange(6 * min(seconds + 1, 60)) % 3
        rows = np.stack([signal(1, int(kind))[:, 0] for kind in labels])
        estimator = fdkeras.FaultClassifier(sample_rate_hz=_RATE_HZ, rpm=1500)
        yield "`FaultClassifier.fit`, 12 or 360 rows of 1 s", size, partial(estimator.fit, rows, labels)
        yield "`FaultClassifier.predict` on them", size, partial(estimator.predict, rows)
    for to in ("saved_model", "litert", "onnx"):
        command = ["export", f"--run={run}", f"--to={to}", f"--out={folder / to}"]
        yield f"`fdkeras export --to={to}`", "1 s", partial(python, "fdkeras", *command)


def experiment() -> bool:
    times: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for works in (reading, using):
            for feature, size, call in works(Path(scratch)):
                started = time.perf_counter()
                call()
                times.setdefault(feature, {})[size] = f"{time.perf_counter() - started:.2g}"
    note = f"Made-up signals at {_RATE_HZ} Hz, and the default model. Each call is timed once."
    common.print_table("Seconds, by the length of a recording", pd.DataFrame(times).T, note)
    return True


if __name__ == "__main__":
    common.start(experiment)
