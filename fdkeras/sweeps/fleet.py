"""Spreads the diagnosis of many files over a Dask cluster."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pooch

import fdkeras
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.sources import PathLike
from fdkeras.diagnosis.verdict import Prediction
from fdkeras.errors import FdkerasError
from fdkeras.sweeps.executors import run_jobs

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
    job = functools.partial(functools.partial, _predict, folder, pooch.file_hash(folder / "run.json"))
    size = min(_MOST_FILES_PER_JOB, -(-len(manifest.entries) // _FEWEST_JOBS))
    parts = {at: manifest.entries[at : at + size] for at in range(0, len(manifest.entries), size)}
    waiting: dict[int, Prediction] = {}
    turn = 0
    while parts:
        jobs = [job(replace(manifest, entries=part), Path.cwd(), gaps) for part in parts.values()]
        tried, parts = list(parts.items()), {}
        for position, result in run_jobs(jobs, scheduler=scheduler):
            first, entries = tried[position]
            if isinstance(result, FdkerasError | OSError):
                raise FdkerasError(f"A worker can't use the run. {result}") from result
            if not isinstance(result, BaseException):
                waiting.update(enumerate(result, first))
            elif len(entries) > 1:  # One file may be the cause, so each is tried alone.
                parts |= {at: [entry] for at, entry in enumerate(entries, first)}
            else:
                reason = f"the cluster failed on it ({type(result).__name__}). Try it without --scheduler."
                waiting[first] = Prediction(path=entries[0].path, status="bad_signal", reason=reason)
            if progress:
                progress(turn + len(waiting))
            while turn in waiting:
                yield waiting.pop(turn)
                turn += 1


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
