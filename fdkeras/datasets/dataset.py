"""Labelled recordings at one sample rate, checked and ready to split."""

import logging
import statistics
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from fdkeras.datasets.copies import without_copies
from fdkeras.datasets.manifest import Manifest
from fdkeras.errors import FdkerasError, SeveralErrors, check_positive, some_of, try_all
from fdkeras.recordings import limits
from fdkeras.recordings.channels import ChannelChoice
from fdkeras.recordings.contents import same_rate
from fdkeras.recordings.reading import read_recording
from fdkeras.recordings.recording import Recording

_NEAR_EQUAL_RATES = 1.1  # Coming down by less than this costs little band.

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Dataset:
    manifest: Manifest
    recordings: list[Recording]
    copies: list[tuple[str, str]] = field(default_factory=list)  # What was left out, and what it repeats.

    @property
    def lowest_rate_hz(self) -> float:
        return min(recording.original_rate_hz for recording in self.recordings)

    @property
    def labels(self) -> list[str]:
        return sorted({str(recording.label) for recording in self.recordings})

    @property
    def sample_rate_hz(self) -> float:
        return self.recordings[0].sample_rate_hz

    @property
    def channels(self) -> tuple[str, ...]:
        """The channels' names where all recordings agree on them, else their numbers."""
        first = self.recordings[0].channels
        agree = all(recording.channels == first for recording in self.recordings)
        return first if agree else tuple(str(number) for number in range(len(first)))


def load_dataset(
    manifest: Manifest,
    *,
    sample_rate_hz: float | None = None,
    rpm: float | None = None,
    channel: ChannelChoice = None,
    resample_to_hz: float | None = None,
    check: Callable[[Dataset], object] | None = None,
) -> Dataset:
    """If some files can't be read, `check` is tried on the rest, so that one error lists every bad file."""
    check_positive(sample_rate_hz=sample_rate_hz, rpm=rpm, resample_to_hz=resample_to_hz)
    if resample_to_hz:
        limits.check_rate("--resample_to_hz", resample_to_hz)
    check_labelled(manifest)
    for flag, value in [("sample_rate_hz", sample_rate_hz), ("rpm", rpm), ("channel", channel)]:
        if value is not None and all(getattr(entry, flag) is not None for entry in manifest.entries):
            _log.warning("--%s has no effect: %s gives it for every recording.", flag, manifest.name)
    read = partial(read_recording, sample_rate_hz=sample_rate_hz, rpm=rpm, channel=channel)
    recordings, problems = try_all(manifest.entries, read)
    if problems and recordings and check:
        try:
            check(_at_one_rate(manifest, recordings, resample_to_hz))
        except FdkerasError as error:
            problems += error.problems if isinstance(error, SeveralErrors) else [str(error)]
    if problems:
        raise SeveralErrors(problems)
    return without_repeats(_at_one_rate(manifest, recordings, resample_to_hz))


def without_repeats(dataset: Dataset) -> Dataset:
    """Each sample once, and each group and condition under one spelling, so that none crosses a split."""
    recordings = dataset.recordings
    for column in ("group", "condition"):
        recordings = _in_one_spelling(recordings, column)
    kept, copies = without_copies(recordings)
    return replace(dataset, recordings=kept, copies=copies)


def _in_one_spelling(recordings: Sequence[Recording], column: str) -> list[Recording]:
    first: dict[str, str] = {}
    spelling = {
        name: first.setdefault(" ".join(unicodedata.normalize("NFC", name).casefold().split()), name)
        for each in recordings
        if (name := getattr(each, column)) is not None
    }
    if joined := [f"{name} as {other}" for name, other in spelling.items() if name != other]:
        _log.warning(
            "Letter case and spaces don't tell %ss apart, so this reads %s.", column, some_of(joined, 5)
        )
    changes: dict[str, Any] = {name: {column: other} for name, other in spelling.items() if name != other}
    return [
        replace(each, **changes[name]) if (name := getattr(each, column)) in changes else each
        for each in recordings
    ]


def _at_one_rate(manifest: Manifest, recordings: list[Recording], resample_to_hz: float | None) -> Dataset:
    _check_copies_agree(recordings)
    recordings = _in_one_channel_order(recordings)
    rates_hz = [recording.sample_rate_hz for recording in recordings]
    lowest_hz = min(rates_hz)
    rate_hz = resample_to_hz or manifest.resample_to_hz or _common_rate(recordings, lowest_hz)
    if lowest_hz < 0.99 * rate_hz and max(rates_hz) > 1.01 * lowest_hz:
        _log.warning(
            "Recordings at %g Hz lack the others' upper band, which can give a class away.", lowest_hz
        )
    for at, recording in enumerate(recordings):  # In place, so that each original is freed in turn.
        recordings[at] = recording.resampled(float(rate_hz))
    return Dataset(manifest=manifest, recordings=recordings)


def check_labelled(manifest: Manifest) -> None:
    if unlabelled := [entry.path for entry in manifest.entries if entry.label is None]:
        raise FdkerasError(
            f"There is no label for {some_of(unlabelled)}. Give each recording a label in the manifest, or "
            "move it into a subfolder named after its label. To use a manifest, pass its path as --data."
        )
    spellings: dict[str, str] = {}
    for label in (str(entry.label) for entry in manifest.entries):
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise FdkerasError(
                f"The labels {other} and {label} differ only in letter case. Spell them alike, or apart."
            )


def _common_rate(recordings: list[Recording], lowest_hz: float) -> float:
    slowest = [each.name for each in recordings if each.sample_rate_hz < _NEAR_EQUAL_RATES * lowest_hz]
    if 2 * len(slowest) < len(recordings):
        raise FdkerasError(
            f"Only {len(slowest)} of {len(recordings)} recordings are as slow as {lowest_hz:g} Hz: "
            f"{some_of(slowest)}. Leave them out, or bring all down with --resample_to_hz={lowest_hz:g}."
        )
    median_hz = statistics.median_low(each.sample_rate_hz for each in recordings)
    return median_hz if same_rate(median_hz, lowest_hz) else lowest_hz


def _check_copies_agree(recordings: list[Recording]) -> None:
    first_with: dict[str, Recording] = {}
    for recording in recordings:
        twin = first_with.setdefault(recording.digest, recording)
        if twin.sample_rate_hz != recording.sample_rate_hz:
            raise FdkerasError(
                f"{twin.name} and {recording.name} hold the same samples, at different rates. "
                "Remove the wrong one."
            )


def _in_one_channel_order(recordings: list[Recording]) -> list[Recording]:
    first = recordings[0]
    for at, recording in enumerate(recordings):
        if len(recording.channels) != len(first.channels):
            raise FdkerasError(
                f"{first.name} has {len(first.channels)} channels and {recording.name} has "
                f"{len(recording.channels)}. Choose as many from each with --channel."
            )
        if recording.channels != first.channels and set(recording.channels) == set(first.channels):
            order = [recording.channels.index(name) for name in first.channels]
            units = tuple(recording.units[at] for at in order if recording.units)
            recordings[at] = replace(
                recording, samples=recording.samples[:, order], channels=first.channels, units=units
            )
    return recordings
