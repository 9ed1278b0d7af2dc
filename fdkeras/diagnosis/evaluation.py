"""Scores a run on labelled recordings, without those that it has learned from."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from fdkeras.datasets.dataset import Dataset, check_labelled, without_repeats
from fdkeras.datasets.healthy import healthy_or_not
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.splits import CAVEATS
from fdkeras.datasets.windows import Windows
from fdkeras.diagnosis.scores import Answers
from fdkeras.errors import FdkerasError, for_all

if TYPE_CHECKING:
    from fdkeras.diagnosis.diagnoser import Diagnoser

_log = logging.getLogger(__name__)
_NEW_RECORDINGS = {
    "name": "new recordings",
    "caveat": "Training never had these samples, but this doesn't prove that they come from other bearings "
    "or machines.",
}
_PERHAPS_NEW_RECORDINGS = {
    "name": "new recordings",
    "caveat": "None is an exact copy of a training recording. This run has no fingerprints, so it can't tell "
    "whether any is a cut or scaled copy, nor whether they come from other bearings or machines.",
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
    recordings = for_all(manifest.entries, partial(diagnoser.read, **gaps))
    dataset = without_repeats(Dataset(manifest=manifest, recordings=recordings))
    recordings = dataset.recordings
    segments = {
        part: origin for part, origin in run.unseen_parts(recordings).items() if part.length >= run.window
    }
    known = {row["sha256"] for row in run.data["recordings"]}
    if run.split["folds"] and {recording.digest for recording in recordings} == known:
        _log.warning("The run was fitted on all of these recordings, so its folds' scores stand in.")
        left_out = [recording.name for recording in recordings]
        facts = {"split": run.split, "left_out": left_out, "simulated": run.simulated}
        return Evaluation(run.scores | facts, dataset, None)
    if not segments:
        raise FdkerasError(
            f"Training used all of {manifest.name}, so a score would mislead. Pass other data."
        )
    whole = {segment.recording for segment in segments if segment.length == len(segment.recording.samples)}
    if left_out := [recording.name for recording in recordings if recording not in whole]:
        _log.warning("Left out what training used: all or part of %d recordings.", len(left_out))
    split = _NEW_RECORDINGS if len(run.fingerprints.landmarks) else _PERHAPS_NEW_RECORDINGS
    if "adjoining" in segments.values():
        split = {"name": "time", "caveat": CAVEATS["time"]}
    elif "test" in segments.values():
        split = run.split
    answers = diagnoser.answer(Windows.tile(list(segments), run.window).live())
    facts = {
        "split": {"name": split["name"], "caveat": split["caveat"]},
        "left_out": left_out,
        "simulated": run.simulated or manifest.simulated,
    }
    scored = list(dict.fromkeys(segment.recording for segment in segments))
    return Evaluation(answers.scores() | facts, replace(dataset, recordings=scored), answers)
