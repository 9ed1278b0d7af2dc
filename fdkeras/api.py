"""`train` and `load`: the one path from files to a run folder, put together."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np

from fdkeras.datasets.dataset import Dataset, for_all, load_dataset
from fdkeras.datasets.sources import PathLike, Source, open_source
from fdkeras.datasets.splits import Split, split_recordings
from fdkeras.diagnosis import run_folder
from fdkeras.diagnosis.diagnoser import Diagnoser
from fdkeras.diagnosis.run import Run, describe_data, library_versions
from fdkeras.folders import check_destination
from fdkeras.models import build
from fdkeras.recordings.channels import ChannelChoice
from fdkeras.recordings.checks import check_length
from fdkeras.training.fitting import fit
from fdkeras.training.plan import Plan, make_plan

_log = logging.getLogger(__name__)


def train(
    data: Source,
    *,
    out: PathLike | None = None,
    model: str = "liteformer",
    recipe: str = "default",
    seed: int = 0,
    precision: str = "auto",
    split: str = "auto",
    window: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    yamnet: PathLike | None = None,
    data_dir: PathLike | None = None,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    resample_to_hz: float | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Diagnoser:
    """Trains a model, scores it on held-out data and, if `out` is given, saves the run there.

    `data` is a manifest, a folder with a subfolder for each label, "demo" or a public set. The other
    arguments are the flags of `fdkeras train`, and `options` are the model's, such as `depth`.
    """
    if out is not None:
        check_destination(Path(out).expanduser(), overwrite=overwrite, contents=run_folder.CONTENTS)
    changes = {
        name: value for name, value in [("epochs", epochs), ("batch_size", batch_size)] if value is not None
    }
    plan = make_plan(
        model, recipe=recipe, changes=changes, options=options, seed=seed, precision=precision, yamnet=yamnet
    )
    dataset = load_dataset(
        open_source(data, data_dir),
        sample_rate_hz=sample_rate_hz,
        rpm=rpm,
        channel=channel,
        resample_to_hz=resample_to_hz,
    )
    window = plan.preset.window(dataset.sample_rate_hz, window)
    for_all(dataset.recordings, partial(check_length, window=window))
    sides = split_recordings(dataset.recordings, window=window, kind=split, seed=seed)
    diagnoser = train_on_split(plan, dataset, sides, window=window)
    if out is not None:
        diagnoser.save(out, overwrite=overwrite)
    return diagnoser


def train_on_split(plan: Plan, dataset: Dataset, split: Split, *, window: int) -> Diagnoser:
    """The rest of the path, for callers that bring their own split."""
    new_model = partial(
        build,
        plan.model,
        num_classes=len(dataset.labels),
        window=window,
        channels=len(dataset.channels),
        sample_rate_hz=dataset.sample_rate_hz,
        **plan.options,
    )
    keras.utils.set_random_seed(plan.seed)
    learner = new_model(dtype=plan.policy, yamnet=plan.yamnet)
    described = describe_data(dataset, split)
    _log.info(
        "Training %s in %s on %d recordings of %d classes at %g Hz, split by %s.",
        *(plan.model, plan.policy, len(dataset.recordings), len(dataset.labels), dataset.sample_rate_hz),
        described["split"]["name"],
    )
    fitted = fit(learner, split, dataset.labels, plan.recipe, policy=plan.policy, seed=plan.seed)

    # The run is scored and saved in float32, so it answers alike on every machine.
    model = new_model(dtype="float32", pretrained=False)
    model.set_weights(learner.get_weights())
    run = Run(
        **plan.describe(),
        **described,
        window=window,
        lowest_rate_hz=plan.preset.lowest_rate_hz(min(dataset.lowest_rate_hz, dataset.sample_rate_hz)),
        training_rms=float(np.median([each.rms for each in {segment.recording for segment in split.train}])),
        versions=library_versions(),
        history=fitted.history,
        seconds={"frozen_features": fitted.features_s, "learning": fitted.learning_s},
        scores={},
    )
    diagnoser = Diagnoser(model, run)
    diagnoser.run = replace(run, scores=diagnoser.score(split.test))
    return diagnoser


def load(run: PathLike) -> Diagnoser:
    """Opens a run folder. It needs no network, and executes no code from the folder."""
    return Diagnoser(*run_folder.open_run(Path(run).expanduser()))
