"""What `run.json` holds: everything about a trained model except its weights."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from importlib import metadata
from typing import Any, Literal, Self

import keras
import tensorflow as tf

import fdkeras
from fdkeras.datasets.copies import Fingerprints, Span, short, without
from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.splits import Split, describe_split
from fdkeras.datasets.windows import Segment
from fdkeras.layers.spectra import BAND
from fdkeras.recordings.recording import Recording

_SIDES = ("train", "validation", "test")
# A stretch is of a new recording, of the test side, or from before or after a stretch that training had.
Origin = Literal["new", "test", "adjoining"]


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
    speeds_rpm: list[float]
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
    fingerprints: Fingerprints = field(repr=False, compare=False)

    @property
    def band_hz(self) -> float:
        """The top of the band that the model reads. YAMNet alone reads up to 7,500 Hz of its 16 kHz."""
        return 7500 if (self.model, self.lowest_rate_hz) == ("yamnet", 16_000) else BAND * self.lowest_rate_hz

    def descended_from(self, parent: Run) -> Self:
        """This run, as one that knows what its parent and their forebears learned from."""
        used = {row["sha256"] for row in parent.data["recordings"] if row["train"] or row["validation"]}
        data = self.data | {"inherited": sorted(used.union(parent.data["inherited"]))}
        fingerprints = self.fingerprints + parent.fingerprints.only(data["inherited"])
        simulated = self.simulated or parent.simulated
        return replace(self, data=data, simulated=simulated, fingerprints=fingerprints)

    def unseen_parts(self, recordings: list[Recording]) -> dict[Segment, Origin]:
        """A new recording whole, and of one that training had, only what was held out or cut off."""
        tested: dict[str, list[Span]] = defaultdict(
            list, {short(each): [] for each in self.data["inherited"]}
        )
        for known in self.data["recordings"]:
            tested[short(known["sha256"])] += map(tuple, known["test"])
        parts: dict[Segment, Origin] = {}
        for recording in recordings:
            whole = (0, len(recording.samples))
            if (digest := short(recording.digest)) in tested:
                parts |= {
                    Segment(recording, low, min(high, whole[1])): "test" for low, high in tested[digest]
                }
                continue
            overlaps = list(self.fingerprints.overlaps(recording))
            used = [
                span
                for each in overlaps
                for span in without(
                    each.span, [(a - each.offset, b - each.offset) for a, b in tested[each.digest]]
                )
            ]
            for span in without(whole, used):
                beyond = any(b - a >= self.window for a, b in without(span, [each.span for each in overlaps]))
                parts[Segment(recording, *span)] = (
                    "new" if not overlaps else "adjoining" if beyond else "test"
                )
        return parts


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
        "fingerprints": Fingerprints.of(list(rows)),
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
