"""Divides recordings into training, validation and test, before any window is cut."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fdkeras.datasets.windows import Segment
from fdkeras.errors import FdkerasError, check_choice
from fdkeras.recordings.recording import Recording

if TYPE_CHECKING:
    from fdkeras.datasets.folds import Folds

# What a score under each kind of split does not prove, from the weakest kind to the strongest.
CAVEATS = {
    "random": "Test clips lie between training clips of the same recordings, so this says little "
    "about new recordings.",
    "halves": "Test windows come from the second half of the training recordings, so this doesn't prove "
    "that it holds on another recording.",
    "time": "Test windows come from other moments of the training recordings, so this doesn't prove that it "
    "holds on another recording.",
    "recording": "Test recordings may come from the same bearings as the training ones, so this doesn't "
    "prove that it holds on another bearing or machine.",
    "condition": "Test conditions were held out but bearings were not, so this doesn't prove that it holds "
    "on another bearing or machine.",
    "group": "Test groups were held out, but this doesn't prove that it holds on another type of machine, "
    "sensor or fault.",
}
_STRONGEST_FIRST = ("group", "recording", "time")
_NEEDS = {
    "group": "two or more values of `group` in the manifest",
    "condition": "two or more values of `condition` in the manifest",
    "recording": "two or more different recordings",
    "time": "more signal: a recording of three windows or more, or more recordings",
    "random": "more signal: two windows or more",
}


@dataclass(frozen=True, kw_only=True)
class Split:
    """The three sides, and for each class the kind of split that keeps its test side apart.

    With `folds`, everything is on the training side, and the scores come from holding out each fold in turn.
    """

    train: list[Segment]
    validation: list[Segment] = field(default_factory=list)
    test: list[Segment] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    folds: Folds | None = None


def describe_split(kinds: dict[str, str]) -> dict[str, str]:
    """The name of a split, and the caveat of its weakest class."""
    if not kinds:
        return {"name": "none", "caveat": "Nothing was held out, so there is no score."}
    used = [kind for kind in CAVEATS if kind in kinds.values()]
    name = used[0]
    if len(used) > 1:
        name = "; ".join(f"{kind} ({', '.join(c for c in kinds if kinds[c] == kind)})" for kind in used[::-1])
    return {"name": name, "caveat": CAVEATS[used[0]]}


def split_recordings(recordings: list[Recording], *, window: int, kind: str = "auto", seed: int = 0) -> Split:
    """Splits about 60/20/20, or 70/20/10 for `random` clips.

    The test side goes first, by the strongest kind that each class supports. Validation is then taken
    from the rest in the same way, so a class with two groups is still tested on an unseen one.
    """
    test_kinds = kinds_to_try(kind)
    rng = np.random.default_rng(seed)
    segments = [Segment.whole(recording) for recording in recordings]
    if kind == "random":
        segments = [clip for segment in segments for clip in segment.clips(window)]
    rest, test, kinds = _hold_out(segments, test_kinds, 0.1 if kind == "random" else 0.2, window, rng)
    check_all_held_out(segments, kinds, kind)
    weaker = () if kind in ("auto", "time", "random") else ("recording", "time")
    train, validation, _ = _hold_out(
        rest, test_kinds + weaker, 2 / 9 if kind == "random" else 0.25, window, rng
    )
    return Split(train=train, validation=validation, test=test, kinds=dict(sorted(kinds.items())))


def kinds_to_try(kind: str) -> tuple[str, ...]:
    check_choice("split", kind, ["auto", *_NEEDS])
    return _STRONGEST_FIRST if kind == "auto" else (kind,)


def check_all_held_out(segments: Iterable[Segment], kinds: dict[str, str], asked: str) -> None:
    if lacking := sorted({segment.label for segment in segments} - set(kinds)):
        last = kinds_to_try(asked)[-1]
        raise FdkerasError(
            f"Can't split class {', '.join(lacking)} by {last}: that needs {_NEEDS[last]}. "
            + ("Record more." if asked == "auto" else "Add that, or leave --split out.")
        )


def _hold_out(
    segments: list[Segment], kinds: Iterable[str], share: float, window: int, rng: np.random.Generator
) -> tuple[list[Segment], list[Segment], dict[str, str]]:
    """Returns what is kept, what is held out, and the first of `kinds` that worked for each class."""
    kept: list[Segment] = []
    held: list[Segment] = []
    worked: dict[str, str] = {}
    for kind in kinds:
        if kind == "time":
            segments, taken = _cut_ends(segments, share, window)
        else:
            segments, taken = _take_units(units(segments, kind), kind, share, rng)
        held += taken
        worked |= {segment.label: kind for segment in taken}
        kept += [segment for segment in segments if segment.label in worked]
        segments = [segment for segment in segments if segment.label not in worked]
    return kept + segments, held, worked


def units(segments: list[Segment], kind: str) -> list[list[Segment]]:
    """Gathers what must stay together: copies, one file's channels, and one group or condition."""
    ties: list[Callable[[Segment], Hashable]] = [
        lambda segment: (segment.recording.source, segment.start),
        lambda segment: (segment.recording.name, segment.start),
    ]
    if kind in ("group", "condition"):
        ties.append(lambda segment: getattr(segment.recording, kind))
    together = DisjointSet(range(len(segments)))
    for tie in ties:
        first: dict[Hashable, int] = {}
        for at, segment in enumerate(segments):
            together.merge(at, first.setdefault(tie(segment), at))
    return [[segments[at] for at in unit] for unit in sorted(map(sorted, together.subsets()))]


def _take_units(
    units: list[list[Segment]], kind: str, share: float, rng: np.random.Generator
) -> tuple[list[Segment], list[Segment]]:
    """Holds out whole units in random order, until each class has its share, and never a class's last."""
    labels_of = [{segment.label for segment in unit} for unit in units]
    total = Counter(label for labels in labels_of for label in labels)
    # A recording of unknown group could belong to any, so its class can't claim an unseen one.
    unknown = {s.label for unit in units for s in unit if getattr(s.recording, kind, "") is None}
    taken: Counter[str] = Counter()
    sides: dict[bool, list[Segment]] = defaultdict(list)
    for at in rng.permutation(len(units)):
        wanted = any(taken[label] < max(1, round(share * total[label])) for label in labels_of[at])
        spare = all(taken[label] + 1 < total[label] and label not in unknown for label in labels_of[at])
        sides[wanted and spare] += units[at]
        taken.update(labels_of[at] if wanted and spare else ())
    return sides[False], sides[True]


def _cut_ends(segments: list[Segment], share: float, window: int) -> tuple[list[Segment], list[Segment]]:
    """Holds out the end of each segment that is long enough, after a gap of one window."""
    kept, held = [], []
    for segment in segments:
        cut = segment.stop - max(window, round(share * (segment.length - window)))
        if cut - window - segment.start >= window:
            kept.append(replace(segment, stop=cut - window))
            held.append(replace(segment, start=cut))
        else:
            kept.append(segment)
    return kept, held
