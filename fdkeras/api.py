"""`train`: the one path from files to a run folder, put together."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fdkeras.datasets import healthy, protocols
from fdkeras.datasets.dataset import Dataset, load_dataset
from fdkeras.datasets.folds import make_folds
from fdkeras.datasets.sources import PathLike, Source, open_source
from fdkeras.datasets.splits import Split, check_all_held_out, split_recordings
from fdkeras.datasets.windows import Segment, Windows
from fdkeras.diagnosis import lineage, run_folder
from fdkeras.diagnosis.diagnoser import Diagnoser, load
from fdkeras.diagnosis.run import Run, describe_data, library_versions
from fdkeras.diagnosis.scores import Answers
from fdkeras.errors import FdkerasError, for_all
from fdkeras.folders import check_destination, digest_of
from fdkeras.models.presets import DETECTOR
from fdkeras.models.yamnet_weights import load_weights, resolve_handle
from fdkeras.recordings.channels import ChannelChoice
from fdkeras.recordings.checks import check_length
from fdkeras.report.scores_page import training_page
from fdkeras.training.checkpoints import checkpoint_path, remove_checkpoints
from fdkeras.training.inheritance import Parent
from fdkeras.training.learning import labels_of, learn, lowest_rate_hz, speeds_rpm, windows_to_read
from fdkeras.training.plan import Plan, make_plan
from fdkeras.training.recipes import Recipe

_WINDOWS_PER_HALF = 50  # As in the LiteFormer paper.

_log = logging.getLogger(__name__)


def train(
    data: Source,
    *,
    out: PathLike | None = None,
    model: str | None = None,
    recipe: str = "default",
    seed: int = 0,
    precision: str = "auto",
    split: str = "auto",
    window: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    yamnet: PathLike | None = None,
    healthy_only: bool = False,
    false_alarm_rate: float | None = None,
    data_dir: PathLike | None = None,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    resample_to_hz: float | None = None,
    init_from: PathLike | None = None,
    multi_gpu: bool = False,
    tensorboard: PathLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Diagnoser:
    """Trains a model, scores it on held-out data and, if `out` is given, saves the run and its report.

    `data` is a manifest, a folder with a subfolder for each label, "demo" or a public set. The other
    arguments are the flags of `fdkeras train`, and `options` are the model's, such as `depth`.
    """
    out = None if out is None else Path(out).expanduser()
    if out is not None:
        check_destination(out, overwrite=overwrite, contents=run_folder.CONTENTS)
    if healthy_only and model not in (None, "fusion"):
        raise FdkerasError("--healthy_only trains a detector of its own. Leave --model out.")
    model = DETECTOR if healthy_only else model
    if init_from and yamnet:
        raise FdkerasError("The run in --init_from sets YAMNet's weights, or has none. Leave --yamnet out.")
    parent = None if init_from is None else load(init_from)
    if parent:
        design = {"model": model, "window": window, "resample_to_hz": resample_to_hz}
        options = lineage.inherited(parent.run, design | options)
        model, window, resample_to_hz = map(options.pop, design)
    model = model or "fusion"
    asked = {"epochs": epochs, "batch_size": batch_size, "false_alarm_rate": false_alarm_rate}
    plan = make_plan(
        model,
        recipe=recipe,
        changes={name: value for name, value in asked.items() if value is not None},
        options=options,
        seed=seed,
        precision=precision,
        yamnet=init_from or choose_yamnet(data, model, yamnet),
        parent=Parent(parent.model, parent.labels, parent.run.yamnet) if parent else None,
        multi_gpu=multi_gpu,
        tensorboard=tensorboard,
    )

    manifest = open_source(data, data_dir)
    if model == DETECTOR:
        manifest = healthy.only_healthy(manifest)
    reading: dict[str, Any] = {"sample_rate_hz": sample_rate_hz, "rpm": rpm, "channel": channel}
    dataset = load_dataset(
        manifest, resample_to_hz=resample_to_hz, check=partial(choose_window, plan, chosen=window), **reading
    )
    labels_of(plan, dataset)  # One class is a plainer fault than any that a split would find.
    window = choose_window(plan, dataset, window)
    sides = _split(plan, dataset, window, split)
    if parent:
        lineage.check_heir(parent.run, dataset, sides)
    diagnoser, answers = _learn_and_test(plan, dataset, sides, window, out)
    if parent:
        diagnoser.run = diagnoser.run.descended_from(parent.run)
    if answers:
        diagnoser.draw_page = partial(training_page, dataset=dataset, answers=answers)
    if out is not None:
        diagnoser.save(out, overwrite=overwrite)
        remove_checkpoints(out)
    return diagnoser


def choose_window(plan: Plan, dataset: Dataset, chosen: int | None = None) -> int:
    """The window for this data. Recordings that are shorter are refused."""
    lengths = [len(recording.samples) for recording in dataset.recordings]
    window = plan.preset.window(dataset.sample_rate_hz, chosen, lengths)
    for_all(dataset.recordings, partial(check_length, window=window))
    return window


def train_on_split(
    plan: Plan, dataset: Dataset, split: Split, *, window: int, out: Path | None = None
) -> Diagnoser:
    """The rest of the path, for callers with their own split. With nothing held out, there is no score.

    It makes no report. Checkpoints are kept beside `out`, and are used only by a call with the same
    settings and data.
    """
    return _learn_and_test(plan, dataset, split, window, out)[0]


def _learn_and_test(
    plan: Plan, dataset: Dataset, split: Split, window: int, out: Path | None
) -> tuple[Diagnoser, Answers | None]:
    described, labels = describe_data(dataset, split), labels_of(plan, dataset)
    _log.info(
        "Training %s in %s on %d recordings at %g Hz, in windows of %d samples, split by %s.",
        *(plan.model, plan.policy, len(dataset.recordings), dataset.sample_rate_hz, window),
        described["split"]["name"],
    )
    sides = [row | {"path": None} for row in described["data"]["recordings"]]
    start = plan.parent and plan.parent.digest()
    key = digest_of([plan.describe(), start, sides, window, dataset.sample_rate_hz, library_versions()])
    model, fitted = learn(plan, dataset, split, window, out and checkpoint_path(out, key))
    run = Run(
        **plan.describe(),
        **described,
        labels=labels,
        window=window,
        uses_rpm=len(model.inputs) > 1,
        speeds_rpm=speeds_rpm(split) if len(model.inputs) > 1 else [],
        lowest_rate_hz=lowest_rate_hz(plan, dataset),
        training_rms=float(np.median([each.rms for each in {segment.recording for segment in split.train}])),
        versions=library_versions(),
        history=fitted.history,
        seconds={"frozen_features": fitted.features_s, "learning": fitted.learning_s},
        scores={},
    )
    diagnoser, answers = Diagnoser(model, run), None
    if split.folds and fitted.held_out is not None:
        answers = Answers(split.folds.windows, fitted.held_out, labels)
    elif split.test:
        answers = diagnoser.answer(Windows.tile(split.test, window).live())
    if answers:
        diagnoser.run = replace(run, scores=answers.scores())
        _warn_if_at_chance(plan.model, diagnoser.run.scores)
    return diagnoser, answers


def _warn_if_at_chance(model: str, scores: dict[str, Any]) -> None:
    """Guessing stays within three standard errors of chance. A detector's test has only one class."""
    chance = 1 / np.count_nonzero(np.sum(scores["confusion"], axis=1))
    lead = np.clip(3 * np.sqrt(chance * (1 - chance) / scores["windows"]), (1 - chance) / 5, (1 - chance) / 2)
    if scores["balanced_accuracy"] < chance + lead and chance < 1:
        _log.warning(
            "%s is no better than chance on the held-out windows: %.0f%% balanced accuracy, where guessing "
            "gets %.0f%%. Don't use this run. Check the labels and the channel, or try another --model.",
            *(model, 100 * scores["balanced_accuracy"], 100 * chance),
        )


def _split(plan: Plan, dataset: Dataset, window: int, kind: str) -> Split:
    """A model that is fitted in seconds is scored in folds, and keeps all the data to learn from."""
    if isinstance(plan.recipe, Recipe) and kind == "halves":
        return protocols.halves(
            dataset.recordings, window=window, windows=_WINDOWS_PER_HALF, test_overlap=False
        )
    if isinstance(plan.recipe, Recipe):
        return split_recordings(dataset.recordings, window=window, kind=kind, seed=plan.seed)
    segments = list(map(Segment.whole, dataset.recordings))
    folds = make_folds(windows_to_read(plan.recipe, segments, window), kind, plan.seed)
    check_all_held_out(segments, folds.kinds, kind)
    return Split(train=segments, kinds=folds.kinds, folds=folds)


def choose_yamnet(data: Source, model: str, handle: PathLike | None) -> PathLike | None:
    """The demo must work with no network, so its `fusion` goes without a YAMNet that can't be had."""
    if not isinstance(data, str) or (data, model) != ("demo", "fusion") or resolve_handle(handle) == "off":
        return handle
    try:
        load_weights(handle)
    except FdkerasError as error:
        _log.warning("The demo goes on without its YAMNet branch. %s", error)
        return "off"
    return handle
