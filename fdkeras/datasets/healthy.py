"""Tells the healthy recordings from the others, for the healthy-only detector."""

import logging
from dataclasses import replace

from fdkeras.datasets.manifest import Manifest
from fdkeras.errors import FdkerasError

HEALTHY, ANOMALOUS = "healthy", "anomalous"
HEALTHY_NAMES = ("healthy", "normal", "health", "good", "ok", "baseline")

_log = logging.getLogger(__name__)


def _healthy_labels(manifest: Manifest) -> list[str]:
    """The labels that mean healthy: those with a usual name for it, or else the only one that there is."""
    labels = sorted({entry.label for entry in manifest.entries if entry.label is not None})
    named = [label for label in labels if label.casefold() in HEALTHY_NAMES]
    if not named and len(labels) > 1:
        raise FdkerasError(
            f"--healthy_only can't tell which of {', '.join(labels)} is healthy. Label those recordings "
            "healthy, or pass only them."
        )
    return named or labels


def only_healthy(manifest: Manifest) -> Manifest:
    """The recordings that are labelled as healthy, or all if none has a label."""
    labels = _healthy_labels(manifest)
    kept = [
        replace(entry, label=HEALTHY) for entry in manifest.entries if entry.label in labels or not labels
    ]
    if left_out := len(manifest.entries) - len(kept):
        _log.info("Left out %d recordings that aren't labelled %s.", left_out, " or ".join(labels))
    return replace(manifest, entries=kept, healthy_labels=tuple(labels))


def healthy_or_not(manifest: Manifest, trained_on: list[str]) -> Manifest:
    """Relabels every recording as the detector would if it were right."""

    def relabelled(label: str) -> str:
        return HEALTHY if label in trained_on or label.casefold() in HEALTHY_NAMES else ANOMALOUS

    return replace(
        manifest, entries=[replace(entry, label=relabelled(str(entry.label))) for entry in manifest.entries]
    )
