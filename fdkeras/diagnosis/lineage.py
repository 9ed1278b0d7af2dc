"""What binds a training that starts from another run: that run's design, and what it has already seen."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from fdkeras.datasets.copies import without
from fdkeras.datasets.dataset import Dataset
from fdkeras.datasets.splits import Split
from fdkeras.diagnosis.run import Run
from fdkeras.errors import FdkerasError, some_of
from fdkeras.models.presets import DETECTOR

# These change how a model learns, and not its weights' shapes.
_FREE_OPTIONS = ("dropout", "unfreeze", "masks")


def inherited(parent: Run, asked: Mapping[str, Any]) -> dict[str, Any]:
    """The parent's model, window, rate and options, with those of `asked` that may differ."""
    if DETECTOR in (parent.model, asked["model"]):
        raise FdkerasError(
            "A healthy-only detector has nothing to hand on or take over. Leave --init_from out."
        )
    settings = {"model": parent.model, "window": parent.window, "resample_to_hz": parent.sample_rate_hz}
    settings |= parent.options
    asked = {name: value for name, value in asked.items() if value is not None}
    for name, value in asked.items():
        if name not in _FREE_OPTIONS and settings.get(name, value) != value:
            raise FdkerasError(f"The run in --init_from sets {name} to {settings[name]}. Leave --{name} out.")
    return settings | asked


def check_heir(parent: Run, dataset: Dataset, split: Split) -> None:
    """Refuses other channels, and held-out signal that the parent has learned from."""
    if len(dataset.channels) != len(parent.channels):
        raise FdkerasError(
            f"The run in --init_from takes {len(parent.channels)} channels, not {len(dataset.channels)}. "
            "Choose that many with --channel."
        )
    held_out = split.train if split.folds else split.test
    unseen = defaultdict(list)
    for part in parent.unseen_parts(list({segment.recording for segment in held_out})):
        unseen[part.recording].append((part.start, part.stop))
    seen = {
        each.recording.name for each in held_out if without((each.start, each.stop), unseen[each.recording])
    }
    if seen:
        raise FdkerasError(
            f"The run in --init_from has learned from {some_of(sorted(seen), 5)}, so a score on that would "
            "mislead. Pass only new recordings, or train on old and new together without --init_from."
        )
