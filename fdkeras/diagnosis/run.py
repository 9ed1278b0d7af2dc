"""What `run.json` holds: everything about a trained model except its weights."""

from collections import defaultdict
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any, Self

import keras
import tensorflow as tf

import fdkeras
from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.splits import Split, describe_split
from fdkeras.datasets.windows import Segment
from fdkeras.recordings.recording import Recording

_SIDES = ("train", "validation", "test")


@dataclass(frozen=True, kw_only=True)
class Run:
    """docs/run-format.md describes each field."""

    model: str
    options: dict[str, Any]
    labels: list[str]
    sample_rate_hz: float
    lowest_rate_hz: float
    window: int
    channels: list[str]
    uses_rpm: bool
    training_rms: float
    simulated: bool
    recipe: dict[str, Any]
    seed: int
    precision: str
    yamnet: dict[str, Any] | None
    split: dict[str, Any]
    data: dict[str, Any]
    versions: dict[str, str]
    history: dict[str, list[float]]
    seconds: dict[str, float]
    scores: dict[str, Any]

    def descended_from(self, parent: Run) -> Self:
        """This run, as one that knows what its parent and their forebears learned from."""
        used = {row["sha256"] for row in parent.data["recordings"] if row["train"] or row["validation"]}
        data = self.data | {"inherited": sorted(used.union(parent.data["inherited"]))}
        return replace(self, data=data, simulated=self.simulated or parent.simulated)

    def unseen_parts(self, recordings: list[Recording]) -> list[Segment]:
        """A new recording whole, and of one that training had, only what was held out for the test."""
        spans: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for known in self.data["recordings"]:
            spans[known["sha256"]].update(map(tuple, known["test"]))
        for digest in self.data["inherited"]:
            spans.setdefault(digest, set())
        return [
            Segment(recording, start, min(stop, len(recording.samples)))
            for recording in recordings
            for start, stop in sorted(spans.get(recording.digest, {(0, len(recording.samples))}))
        ]


def describe_data(dataset: Dataset, split: Split) -> dict[str, Any]:
    """The fields of a run that say what it learned from and was tested on."""
    rows: dict[Recording, dict[str, Any]] = {}
    for side in _SIDES:
        for segment in getattr(split, side):
            recording = segment.recording
            row = {"path": recording.name, "label": recording.label, "sha256": recording.digest}
            row = rows.setdefault(recording, row | {name: [] for name in _SIDES})
            row[side].append([segment.start, segment.stop])
    manifest = dataset.manifest
    return {
        "sample_rate_hz": dataset.sample_rate_hz,
        "channels": list(dataset.channels),
        "simulated": manifest.simulated,
        "split": describe_split(split.kinds)
        | {"by_class": split.kinds, "folds": len(list(split.folds or []))},
        "data": {
            "source": manifest.name,
            "missing_files": list(manifest.missing_files),
            "differing_files": list(manifest.differing_files),
            "healthy_labels": list(manifest.healthy_labels),
            "inherited": [],
            "recordings": sorted(rows.values(), key=lambda row: row["path"]),
        },
    }


def library_versions() -> dict[str, str]:
    imported = {module.__name__: module.__version__ for module in (fdkeras, keras, tf)}
    return imported | {name: metadata.version(name) for name in ("numpy", "soxr")}
