from itertools import combinations, product

import numpy as np
import pytest

from fdkeras import FdkerasError
from fdkeras.datasets import protocols
from fdkeras.datasets.splits import describe_split, split_recordings
from fdkeras.datasets.windows import Segment, Windows
from tests.helpers import recording

WINDOW = 500
FLEET = [
    recording(f"{label}{machine}{load}", label, group=machine, condition=load)
    for label, machine, load in product("ab", "vwxyz", "123")
]


def sides(split):
    return split.train, split.validation, split.test


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["auto", "group", "condition", "recording", "time", "random"])
def test_no_sample_is_on_two_sides_even_through_a_copy(kind, seed):
    copies = [
        recording(f"copy{r.name}", r.label, digest=r.digest, group=r.group, condition=r.condition)
        for r in FLEET
    ]
    split = split_recordings(FLEET + copies[::2], window=WINDOW, kind=kind, seed=seed)
    used = [
        {(s.recording.digest, at) for s in side for at in range(s.start, s.stop, 10)} for side in sides(split)
    ]
    assert not any(one & other for one, other in combinations(used, 2))
    assert all({segment.label for segment in side} == {"a", "b"} for side in sides(split))


@pytest.mark.parametrize(("kind", "counts"), [("group", [3, 1, 1]), ("condition", [1, 1, 1])])
def test_a_group_or_condition_stays_on_one_side(kind, counts):
    split = split_recordings(FLEET, window=WINDOW, kind=kind)
    assert [len({getattr(s.recording, kind) for s in side}) for side in sides(split)] == counts


def test_each_class_gets_its_strongest_split_and_the_weakest_caveat_is_shown():
    grouped = [recording(f"a{at}", "a", group=str(at)) for at in range(3)]
    split = split_recordings(
        [*grouped, recording("b1", "b"), recording("b2", "b"), recording("c", "c")], window=WINDOW
    )
    assert split.kinds == {"a": "group", "b": "recording", "c": "time"}
    described = describe_split(split.kinds)
    assert described["name"] == "group (a); recording (b); time (c)"
    assert "other moments of the training recordings" in described["caveat"]
    train, validation, test = (next(s for s in side if s.label == "c") for side in sides(split))
    assert (validation.start - train.stop, test.start - validation.stop) == (WINDOW, WINDOW)


def test_too_little_signal_is_refused():
    with pytest.raises(FdkerasError, match="class b by time"):
        split_recordings([recording("a", "a"), recording("b", "b", length=2 * WINDOW)], window=WINDOW)


def test_drawn_windows_stay_inside_their_segments_and_balance_the_classes():
    segments = [Segment(recording("a", "a"), 1000, 9000), Segment(recording("b", "b"), 300, 300 + WINDOW)]
    windows = Windows.draw(segments, WINDOW, 2000, np.random.default_rng(0))
    assert set(windows.starts[windows.owners == 1]) == {300}
    assert 1000 <= windows.starts[windows.owners == 0].min() <= windows.starts.max() <= 9000 - WINDOW
    assert windows.classes(["a", "b"]).mean() == pytest.approx(0.5, abs=0.05)


def test_halves_overlap_within_a_side_and_never_across():
    split = protocols.halves(FLEET[:1], window=WINDOW, windows=50)
    train, test = (Windows.tile(side, WINDOW) for side in (split.train, split.test))
    assert (len(train), len(test), train.starts.max() + WINDOW, test.starts.min()) == (50, 50, 5000, 5000)


def test_noise_has_the_asked_power():
    whole = Segment.whole(FLEET[0])
    (noisy,) = protocols.with_noise([whole], window=WINDOW, snr_db=-6, rng=np.random.default_rng(0))
    noise = noisy.recording.samples - whole.recording.samples
    assert 10 * np.log10(whole.recording.samples.var() / noise.var()) == pytest.approx(-6, abs=0.2)


def test_thinning_keeps_each_class_its_share():
    segments = list(map(Segment.whole, FLEET))
    kept = protocols.thinned(segments, window=WINDOW, shares={"b": 0.1}, rng=np.random.default_rng(0))
    assert np.bincount(Windows.tile(kept, WINDOW).classes(["a", "b"])).tolist() == [300, 30]


def test_a_cap_on_windows_leaves_each_of_many_classes_enough():
    windows = Windows.tile([Segment.whole(recording(str(at), str(at), 800)) for at in range(200)], 10)
    assert set(np.bincount(windows.by_class_at_most(1500).owners)) == {50}
