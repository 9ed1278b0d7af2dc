"""Scores a run on labelled recordings, without those that it has learned from."""

import logging
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from fdkeras.datasets.dataset import Dataset, check_labelled
from fdkeras.datasets.healthy import healthy_or_not
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.windows import Windows
from fdkeras.diagnosis.scores import Answers
from fdkeras.errors import FdkerasError, for_all
from fdkeras.recordings.recording import Recording

if TYPE_CHECKING:
    from fdkeras.diagnosis.diagnoser import Diagnoser

_log = logging.getLogger(__name__)
_NEW_RECORDINGS = {
    "name": "new recordings",
    "caveat": "Training never had these samples, but this doesn't prove that they come from other bearings "
    "or machines.",
}


@dataclass(frozen=True)
class Evaluation:
    """Scores, with their split, and what they rest on. With no `answers`, they are those of training."""

    scores: dict[str, Any]
    dataset: Dataset
    answers: Answers | None


def examine(diagnoser: Diagnoser, manifest: Manifest, **gaps: Any) -> Evaluation:
    """What `Diagnoser.evaluate` does, with the answers that its scores rest on."""
    run = diagnoser.run
    check_labelled(manifest)
    if run.model == "detector":
        manifest = healthy_or_not(manifest, run.data["healthy_labels"])
    if unknown := sorted({str(entry.label) for entry in manifest.entries} - set(diagnoser.labels)):
        raise FdkerasError(
            f"{manifest.name} has labels that this run doesn't know: {', '.join(unknown)}. "
            f"Rename or remove them. The run knows: {', '.join(diagnoser.labels)}."
        )
    rates_hz = dict(for_all(manifest.entries, partial(diagnoser.read, **gaps)))
    recordings = list(rates_hz)

    def dataset_of(scored: list[Recording]) -> Dataset:
        return Dataset(
            manifest=manifest, recordings=scored, original_rates_hz=[rates_hz[each] for each in scored]
        )

    segments = [part for part in run.unseen_parts(recordings) if part.length >= run.window]
    known = {row["sha256"] for row in run.data["recordings"]}
    if run.split["folds"] and {recording.digest for recording in recordings} == known:
        _log.warning("The run was fitted on all of these recordings, so its folds' scores stand in.")
        left_out = [recording.name for recording in recordings]
        facts = {"split": run.split, "left_out": left_out, "simulated": run.simulated}
        return Evaluation(run.scores | facts, dataset_of(recordings), None)
    if not segments:
        raise FdkerasError(
            f"Training used all of {manifest.name}, so a score would mislead. Pass other data."
        )
    whole = {segment.recording for segment in segments if segment.length == len(segment.recording.samples)}
    if left_out := [recording.name for recording in recordings if recording not in whole]:
        _log.warning("Left out what training used: all or part of %d recordings.", len(left_out))
    split = run.split if any(s.recording.digest in known for s in segments) else _NEW_RECORDINGS
    answers = diagnoser.answer(Windows.tile(segments, run.window).live())
    facts = {
        "split": {"name": split["name"], "caveat": split["caveat"]},
        "left_out": left_out,
        "simulated": run.simulated or manifest.simulated,
    }
    scored = list(dict.fromkeys(segment.recording for segment in segments))
    return Evaluation(answers.scores() | facts, dataset_of(scored), answers)
