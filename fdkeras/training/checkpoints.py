"""Keeps training's state after each epoch, so that a run that is killed goes on from there."""

import json
import logging
import os
import zipfile
from pathlib import Path

import keras
import numpy as np

from fdkeras.errors import FdkerasError

_log = logging.getLogger(__name__)


class Checkpoint(keras.callbacks.Callback):
    """Gathers the `history`. With a `path`, it also saves the weights, the optimiser and the random state."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self.path = path
        self.history: dict[str, list[float]] = {}

    def restore(self, model: keras.Model) -> int:
        """Returns the number of epochs that are done. A damaged checkpoint counts as none."""
        model.optimizer.build(model.trainable_variables)
        self._state = model.variables + model.optimizer.variables
        if self.path is None or not self.path.exists():
            return 0
        try:
            with np.load(self.path, allow_pickle=False) as saved:
                history, values = (
                    json.loads(saved["history"].item()),
                    [saved[f"arr_{at}"] for at in range(len(self._state))],
                )
        except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
            _log.warning("The checkpoint %s is damaged, so training starts again.", self.path)
            return 0
        for variable, value in zip(self._state, values, strict=True):
            variable.assign(value)
        self.history = history
        _log.info("Resuming after epoch %d.", len(history["loss"]))
        return len(history["loss"])

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        for name, value in logs.items():
            self.history.setdefault(name, []).append(float(value))
        if self.path is None:
            return
        partial = self.path.with_name(self.path.name + ".partial")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                np.savez(file, *(each.numpy() for each in self._state), history=json.dumps(self.history))
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise FdkerasError(
                f"Can't write beside the run ({error}). Free some space, and run this again."
            ) from error


def checkpoint_path(out: Path, key: str) -> Path:
    return out.resolve().with_name(f".{out.resolve().name}.checkpoint-{key}")


def remove_checkpoints(out: Path) -> None:
    """Removes those of every setting, since `out` is now taken."""
    start = checkpoint_path(out, "")
    for path in start.parent.iterdir():
        if path.name.startswith(start.name):
            path.unlink()
