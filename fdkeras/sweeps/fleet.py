"""Spreads the diagnosis of many files over a Dask cluster."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pooch

import fdkeras
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.sources import PathLike
from fdkeras.errors import FdkerasError
from fdkeras.sweeps.executors import run_jobs

if TYPE_CHECKING:
    from fdkeras.diagnosis.verdict import Prediction

_MOST_FILES_PER_JOB, _FEWEST_JOBS = 50, 16


def predict_on_cluster(
    run: PathLike,
    manifest: Manifest,
    *,
    scheduler: str,
    progress: Callable[[float], None] | None = None,
    **gaps: Any,
) -> Iterator[Prediction]:
    """What `Diagnoser.predict_all` gives, in its order. Workers need the run and files at our paths."""
    folder = Path(run).expanduser().resolve()
    size = min(_MOST_FILES_PER_JOB, -(-len(manifest.entries) // _FEWEST_JOBS))
    parts = [
        replace(manifest, entries=manifest.entries[at : at + size])
        for at in range(0, len(manifest.entries), size)
    ]
    digest = pooch.file_hash(folder / "run.json")
    jobs = [functools.partial(_predict, folder, digest, part, Path.cwd(), gaps) for part in parts]
    waiting, turn = {}, 0
    for ended, (at, result) in enumerate(run_jobs(jobs, scheduler=scheduler), start=1):
        waiting[at] = result
        while turn in waiting:
            if isinstance(found := waiting.pop(turn), BaseException):
                first = parts[turn].entries[0].path
                raise FdkerasError(f"The cluster failed on the files from {first} on: {found}") from found
            yield from found
            turn += 1
        if progress:
            progress(min(ended * size, len(manifest.entries)))


def _predict(folder: Path, digest: str, part: Manifest, cwd: Path, gaps: dict[str, Any]) -> list[Prediction]:
    placed = [
        entry if entry.contents else replace(entry, path=str(cwd / entry.path)) for entry in part.entries
    ]
    found = _load(folder, digest).predict_all(replace(part, entries=placed), **gaps)
    return [
        replace(each, path=entry.path, reason=each.reason.replace(each.path, entry.path))
        for each, entry in zip(found, part.entries, strict=True)
    ]


@functools.lru_cache(maxsize=1)
def _load(folder: Path, digest: str) -> fdkeras.Diagnoser:
    diagnoser = fdkeras.load(folder)
    if pooch.file_hash(folder / "run.json") != digest:
        raise FdkerasError(f"A worker has another run at {folder}. Give all of them the same.")
    return diagnoser
