"""Signals, files and processes that many tests need."""

import subprocess
import sys

import numpy as np
import soundfile

from fdkeras.physics.simulator import Machine, simulate
from fdkeras.recordings.recording import Recording

RATE = 8000
BEARING_STATES = ("inner_race", "normal", "outer_race")
TONES_HZ = {"high": 2100, "low": 500}


def tone(label, seconds=3.0, rate=RATE, seed=0):
    """A tone in noise: a class that any model learns in a few steps."""
    rng = np.random.default_rng([seed, TONES_HZ[label]])
    at = np.arange(round(seconds * rate)) / rate
    return (
        0.2 * np.sin(2 * np.pi * (TONES_HZ[label] * at + rng.uniform())) + rng.normal(0, 0.05, len(at))
    ).astype("f4")


def bearing(state, machine=0, rpm=1500, seconds=3.0, seed=0):
    """A simulated 6205 with a plain fault."""
    rig, rng = (
        Machine.draw(np.random.default_rng(machine)),
        np.random.default_rng([machine, len(state), ord(state[0]), seed]),
    )
    return simulate(rig, state, rpm=rpm, severity=2, duration_s=seconds, sample_rate_hz=RATE, rng=rng)


def write_wav(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, subtype="FLOAT")
    return path


def write_tones(folder, each=4, seconds=3.0):
    for label in TONES_HZ:
        for seed in range(each):
            write_wav(folder / label / f"{seed}.wav", tone(label, seconds, seed=seed))
    return folder


def recording(name, label, length=10_000, digest=None, **facts):
    samples = np.random.default_rng(len(name)).standard_normal((length, 1), np.float32)
    return Recording(
        name=name,
        label=label,
        samples=samples,
        sample_rate_hz=RATE,
        channels=("0",),
        digest=digest or name,
        **facts,
    )


def python(*arguments, check=True, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert not (check and done.returncode), done.stderr
    return done
