"""What about the data should make a reader doubt a score."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from fdkeras.datasets.dataset import Dataset
from fdkeras.diagnosis.wording import counted
from fdkeras.errors import some_of
from fdkeras.recordings.contents import same_rate

_IMBALANCE, _MOST_NAMED = 3, 8


def data_warnings(
    dataset: Dataset, known: list[str], short: Callable[[str], str]
) -> Iterator[tuple[str, str]]:
    """Yields a heading and an explanation for each. `known` are the run's labels."""
    distinct = Counter(label for label, _ in {(str(r.label), r.source) for r in dataset.recordings})
    samples = Counter[str]()
    for recording in dataset.recordings:
        samples[str(recording.label)] += len(recording.samples)

    if untested := [label for label in known if label not in distinct]:
        yield (
            "Not tested",
            f"The score says nothing of {some_of(untested, _MOST_NAMED)}: there is no such recording.",
        )
    if single := sorted(label for label, count in distinct.items() if count == 1):
        yield (
            "One recording in a class",
            f"{some_of(single, _MOST_NAMED)}. One recording can't show whether the model "
            "knows the state, or only that recording.",
        )
    if copies := [f"{short(copy)} repeats {short(kept)}" for copy, kept in dataset.copies]:
        yield "Duplicates", f"{some_of(copies, _MOST_NAMED)}. The samples that they share count once."
    if not same_rate(dataset.lowest_rate_hz, max(each.original_rate_hz for each in dataset.recordings)):
        labels = defaultdict(set)
        for recording in dataset.recordings:
            labels[float(f"{recording.original_rate_hz:.4g}")].add(str(recording.label))
        rates = [f"{rate_hz:g} Hz ({some_of(sorted(labels[rate_hz]), 3)})" for rate_hz in sorted(labels)]
        yield (
            "Mixed sample rates",
            f"{some_of(rates, _MOST_NAMED)}. All are read at {dataset.sample_rate_hz:g} Hz, "
            "but another recorder or filter can still give a class away.",
        )
    if clipped := [short(recording.name) for recording in dataset.recordings if recording.clipped]:
        yield (
            f"Clipping in {counted(len(clipped), 'recording')}",
            f"{some_of(clipped, _MOST_NAMED)}. Clipping cuts off impacts and adds harmonics. "
            "Record again with a wider range.",
        )
    (most, longest), (least, shortest) = samples.most_common()[0], samples.most_common()[-1]
    if longest >= _IMBALANCE * shortest:
        yield (
            "Imbalance",
            f"{most} has {longest / shortest:.0f} times as much signal as {least}. "
            "The balanced accuracy gives each class an equal say.",
        )
    if missing := list(dataset.manifest.missing_files):
        yield "Missing from the public set", f"{some_of(missing, _MOST_NAMED)}."
    if differing := list(dataset.manifest.differing_files):
        yield "Not the official files", f"The checksums differ for {some_of(differing, _MOST_NAMED)}."
