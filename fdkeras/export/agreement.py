"""Compares an export, reloaded in its own runtime, with the run that it came from."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from scipy import special

from fdkeras.datasets.sources import PathLike, Source, open_source
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.errors import FdkerasError, for_all
from fdkeras.export.serving import STATUSES
from fdkeras.physics import simulator
from fdkeras.training.inference import Runner

Runtime = Callable[[dict[str, np.ndarray]], Mapping[str, Any]]

_MOST_REAL_WINDOWS, _MADE_UP_WINDOWS, _BATCH = 512, 16, 15


@dataclass(frozen=True, kw_only=True)
class Export:
    """A written export's size, and how it answered beside its run.

    Attributes:
        windows: How many were compared. They are `made_up` unless data was given.
        same_label: The share of them that got the run's label.
        largest_gap: The greatest difference in any probability.
    """

    path: Path
    size_bytes: int
    windows: int
    made_up: bool
    same_label: float
    largest_gap: float


@dataclass(frozen=True)
class Probes:
    """The windows on which an export is compared."""

    windows: np.ndarray
    rpm: np.ndarray
    made_up: bool


def probes(
    diagnoser: Diagnoser, data: Source | None, data_dir: PathLike | None = None, **reading: Any
) -> Probes:
    """Windows from all over `data` or, without any, from simulated bearings."""
    run = diagnoser.run
    if data is not None:
        manifest = open_source(data, data_dir)

        def some_windows(entry: Any) -> tuple[np.ndarray, np.ndarray]:
            windows = Windows.tile([Segment.whole(diagnoser.read(entry, **reading))], run.window)
            windows = windows.at_most(max(1, _MOST_REAL_WINDOWS // len(manifest.entries))).live()
            return windows.cut(), windows.rpm()

        entries = manifest.entries[:: -(-len(manifest.entries) // _MOST_REAL_WINDOWS)]
        windows, rpm = map(np.concatenate, zip(*for_all(entries, some_windows), strict=True))
        return Probes(windows, rpm, made_up=manifest.simulated)
    rng, rate_hz = np.random.default_rng(0), 12_000
    rpm = rng.uniform(600, 3000, _MADE_UP_WINDOWS).astype(np.float32)
    signals = [
        simulator.simulate(
            simulator.Machine.draw(rng),
            state,
            rpm=speed,
            severity=2,
            duration_s=max(1, run.window * len(run.channels) / rate_hz),
            sample_rate_hz=rate_hz,
            rng=rng,
        )[: run.window * len(run.channels)]
        for state, speed in zip(np.resize(simulator.STATES, len(rpm)), rpm, strict=True)
    ]
    return Probes(np.reshape(signals, (len(rpm), -1, run.window)).transpose(0, 2, 1), rpm, made_up=True)


@contextmanager
def _without_tf32() -> Iterator[None]:
    """Newer GPUs round the factors of float32 products to 10 bits by default, which no other runtime does."""
    before = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(before)


@_without_tf32()
def compare(
    diagnoser: Diagnoser, runtime: Runtime, on: Probes, *, written: Path, out: Path, tolerance: float
) -> Export:
    """Refuses an export that is further off than `tolerance`, or that diagnoses a dead sensor."""

    def answers(windows: np.ndarray, rpm: np.ndarray) -> Mapping[str, Any]:
        inputs = {"windows": np.ascontiguousarray(windows)}
        return runtime(inputs | {"rpm": rpm} if diagnoser.run.uses_rpm else inputs)

    dead = on.windows[[0, 0]]
    dead[0, :, -1], dead[1, -1, 0] = 1, np.nan
    refused = answers(dead, on.rpm[[0, 0]])
    if np.any(refused["probabilities"]) or np.any(refused["status_index"] != STATUSES.index("bad_signal")):
        raise FdkerasError("The export gave a dead sensor a diagnosis, so it was not kept.")

    batches = [
        (on.windows[at : at + _BATCH], on.rpm[at : at + _BATCH]) for at in range(0, len(on.rpm), _BATCH)
    ]
    expected = special.softmax(Runner(diagnoser.model).over(batches), axis=1)
    found = np.concatenate([answers(*batch)["probabilities"] for batch in batches])
    gap = float(np.abs(found - expected).max())
    if not gap <= tolerance:
        raise FdkerasError(
            f"The export differs from the run by {gap:.2g} in probability, so it was not kept."
        )
    return Export(
        path=out,
        size_bytes=sum(each.stat().st_size for each in [written, *written.rglob("*")] if each.is_file()),
        windows=len(found),
        made_up=on.made_up,
        same_label=float(np.mean(found.argmax(axis=1) == expected.argmax(axis=1))),
        largest_gap=gap,
    )
