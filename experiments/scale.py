"""Time and peak memory of whole commands, at a usual size and a large one. It needs Linux and 5 GB free."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import soundfile
from absl import app, flags
from pyarrow import csv

_RATE_HZ = 12_000
_CLASSES, _FILES_PER_CLASS = 4, 10


def measure(what: str, *arguments: object) -> None:
    started = time.perf_counter()
    command = [sys.executable, "-m", "fdkeras", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    errors = process.stderr.read() if process.stderr else ""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors)
    print(f"| {what} | {time.perf_counter() - started:.0f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)


def write_signal(path: Path, samples: int, rate_hz: int, kind: int) -> None:
    """A tone in noise, as float32. What it holds makes no difference to time or memory."""
    rng = np.random.default_rng()
    path.parent.mkdir(parents=True, exist_ok=True)
    with soundfile.SoundFile(path, "w", rate_hz, 1, "FLOAT") as file:
        tone = np.sin(
            2 * np.pi * 700 * (kind + 1) * np.arange(min(samples, 20 * rate_hz)) / rate_hz, dtype="f4"
        )
        for start in range(0, samples, len(tone)):
            file.write((tone + rng.random(len(tone), np.float32))[: samples - start])


def write_csv(path: Path, megabytes: int) -> None:
    """Time and a tone in noise."""
    rng, start = np.random.default_rng(), 0
    with path.open("wb") as file:
        file.write(b"time,x\n")
        while file.tell() < megabytes * 10**6:
            at = np.arange(start, start := start + 5 * _RATE_HZ)
            signal = np.sin(2 * np.pi * 700 * at / _RATE_HZ) + rng.random(len(at))
            table = pa.table({"time": (at / _RATE_HZ).round(6), "x": signal.round(6)})
            csv.write_csv(table, rows := pa.BufferOutputStream(), csv.WriteOptions(include_header=False))
            file.write(rows.getvalue())


def main(argv: list[str]) -> None:
    print("| command, on made-up signals | seconds | peak MB |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory(dir=flags.FLAGS.scratch) as scratch:
        folder = Path(scratch)
        run, long = folder / "run", folder / "long.wav"
        for megabytes in (100, 1000):
            for kind, number in np.ndindex(_CLASSES, _FILES_PER_CLASS):
                samples = megabytes * 10**6 // (4 * _CLASSES * _FILES_PER_CLASS)
                write_signal(folder / f"data/{kind}/{number}.wav", samples, _RATE_HZ, kind)
            for model in (["--model=liteformer", "--epochs=1"], ["--model=fusion"]):
                what = f"train {' '.join(model)}, {megabytes} MB"
                measure(what, "train", f"--data={folder / 'data'}", f"--out={run}", "--overwrite", *model)
        for megabytes in (200, 2000):
            write_signal(long, megabytes * 10**6 // 4, 4 * _RATE_HZ, 0)
            measure(f"predict, one WAV of {megabytes} MB at 48 kHz", "predict", f"--run={run}", long)
        long.unlink()
        for megabytes in (2, 2000):
            write_csv(table := folder / "long.csv", megabytes)
            measure(f"predict, one CSV of {megabytes} MB", "predict", f"--run={run}", table)
        table.unlink()
        for files in (1000, 10_000):
            for number in range(files):
                write_signal(folder / f"fleet/{number}.wav", _RATE_HZ, _RATE_HZ, number % _CLASSES)
            measure(
                f"predict, {files} files of one second",
                "predict",
                f"--run={run}",
                f"--data={folder / 'fleet'}",
            )


if __name__ == "__main__":
    flags.DEFINE_string("scratch", None, "The folder for the temporary files.")
    app.run(main)
