"""Runs tasks and keeps each result, so that a sweep goes on from where it stopped."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from fdkeras.folders import digest_of, whole_folder
from fdkeras.sweeps.executors import run_jobs

_RESULT = "result.json"
_log = logging.getLogger(__name__)


class Task(Protocol):
    def identity(self) -> dict[str, Any]:
        """JSON data with every setting, and a digest of all data, that the result depends on."""

    def run(self, folder: Path) -> dict[str, Any]:
        """Returns JSON data. It may keep larger things in `folder`, where a killed try may have left some."""


@dataclass(frozen=True)
class Outcome:
    """A task's result, or the error that it ended with, and the folder that it was given."""

    folder: Path
    result: dict[str, Any] | None
    error: str | None = None


def run_sweep(
    tasks: Sequence[Task], store: Path, *, scheduler: str | None = None, workers: int = 1
) -> list[Outcome]:
    """Returns an outcome for each task. Only those with no result in `store` are run."""
    identities = [task.identity() for task in tasks]
    homes = [store.resolve() / digest_of(identity) for identity in identities]
    first_at = {home: homes.index(home) for home in homes}
    missing = [at for home, at in first_at.items() if not (home / "done").exists()]
    _log.info("%d of %d runs are to do.", len(missing), len(first_at))
    jobs = [partial(tasks[at].run, homes[at] / "output") for at in missing]
    errors = {}
    for ended, (position, result) in enumerate(run_jobs(jobs, scheduler=scheduler, workers=workers), start=1):
        at = missing[position]
        if isinstance(result, BaseException):
            errors[homes[at]] = f"{type(result).__name__}: {result}"
            _log.error("%s failed. %s", tasks[at], errors[homes[at]])
            continue
        with whole_folder(homes[at] / "done", overwrite=True, contents=[_RESULT]) as folder:
            (folder / _RESULT).write_text(json.dumps({"identity": identities[at], "result": result}))
        _log.info("%s is done (%d of %d).", tasks[at], ended, len(jobs))
    return [
        Outcome(home / "output", None, errors[home])
        if home in errors
        else Outcome(home / "output", json.loads((home / "done" / _RESULT).read_text())["result"])
        for home in homes
    ]
