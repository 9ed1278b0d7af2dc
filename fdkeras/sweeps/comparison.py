"""`compare`: several models on one split and one test, ranked."""

import os
import statistics
import timeit
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fdkeras.api import choose_window, choose_yamnet
from fdkeras.datasets.sources import PathLike
from fdkeras.datasets.splits import describe_split
from fdkeras.datasets.windows import Windows
from fdkeras.diagnosis.diagnoser import load
from fdkeras.errors import FdkerasError, check_choice, check_positive
from fdkeras.folders import check_can_add_to
from fdkeras.models.presets import PRESETS
from fdkeras.recordings.channels import ChannelChoice
from fdkeras.sweeps.data import Data
from fdkeras.sweeps.entrants import Entrant, covering
from fdkeras.sweeps.runner import run_sweep
from fdkeras.training.learning import labels_of
from fdkeras.training.plan import make_plan
from fdkeras.training.recipes import find_recipe

_CAVEAT = (
    "Picking the winner on this test flatters its score, so confirm it on new recordings. "
    "Where the ranges overlap, the order may be chance."
)
_WARM_UPS, _TIMINGS = 2, 15


def compare(
    data: PathLike,
    models: str | Sequence[str],
    *,
    out: PathLike = "runs/comparisons",
    seed: int = 0,
    split: str = "auto",
    epochs: int | None = None,
    precision: str = "auto",
    yamnet: PathLike | None = None,
    workers: int = 1,
    data_dir: PathLike | None = None,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    resample_to_hz: float | None = None,
) -> dict[str, Any]:
    """Returns JSON data, with a row for each model: the most accurate first, and of equals the fastest.

    A model that fails has an `error` in its row. What is finished is kept in `out`, and is not trained again.
    The models train in other processes, so a script must call this under `if __name__ == "__main__":`.
    """
    names = list(
        dict.fromkeys(name.strip() for name in (models.split(",") if isinstance(models, str) else models))
    )
    if not names:
        raise FdkerasError("There is nothing to compare. Name some models, as in --models=fusion,liteformer.")
    check_positive(workers=workers, epochs=epochs)
    check_can_add_to(store := Path(out).expanduser())
    settings: list[dict[str, Any]] = [
        _settings(name, data, epochs, yamnet) | {"seed": seed, "precision": precision} for name in names
    ]
    plans = [make_plan(**each) for each in settings]

    reading = {
        "sample_rate_hz": sample_rate_hz,
        "rpm": rpm,
        "channel": channel,
        "resample_to_hz": resample_to_hz,
    }
    source = data if isinstance(data, str) else str(Path(data).expanduser().absolute())
    pinned = Data.pin(source, None if data_dir is None else os.fspath(data_dir), **reading)
    dataset = pinned.load()
    labels, windows = labels_of(plans[0], dataset), [choose_window(plan, dataset) for plan in plans]
    entrants = [
        Entrant(data=pinned, plan=each, split=split, window=window, clip=max(windows))
        for each, window in zip(settings, windows, strict=True)
    ]
    sides, clips = entrants[0].sides()

    rows = []
    for name, outcome in zip(names, run_sweep(entrants, store, workers=workers), strict=True):
        row: dict[str, Any] = {"model": name, "error": outcome.error}
        if outcome.result:  # The workers have ended by now, so nothing of ours runs beside a timing.
            row |= outcome.result | {
                "latency_ms": _latency_ms(outcome.folder, clips),
                "run": str(outcome.folder),
            }
        rows.append(row)
    return {
        "models": sorted(rows, key=lambda row: (-row.get("accuracy", -1), row.get("latency_ms", 0))),
        "labels": labels,
        "clips": len(clips),
        "clip_s": clips.length / dataset.sample_rate_hz,
        "split": describe_split(sides.kinds),
        "caveat": _CAVEAT,
        "simulated": dataset.manifest.simulated,
    }


def _settings(model: str, data: PathLike, epochs: int | None, yamnet: PathLike | None) -> dict[str, Any]:
    """`epochs` goes only to the models that have any."""
    check_choice("model", model, PRESETS)
    changes = {"epochs": epochs} if epochs and hasattr(find_recipe(model, "default"), "epochs") else {}
    return {"model": model, "changes": changes, "yamnet": choose_yamnet(data, model, yamnet)}


def _latency_ms(run: Path, clips: Windows) -> float:
    """The median time for the windows of one clip, from raw samples to logits."""
    diagnoser, clip = load(run), clips[:1]
    answer = partial(diagnoser.logits, covering(clip, diagnoser.run.window).cut(), clip.rpm()[0])
    return 1000 * statistics.median(timeit.repeat(answer, number=1, repeat=_WARM_UPS + _TIMINGS)[_WARM_UPS:])
