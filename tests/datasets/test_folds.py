from itertools import product

import numpy as np
import pytest

from fdkeras.datasets.folds import make_folds
from fdkeras.datasets.windows import Segment, Windows
from tests.helpers import recording


def folds_of(recordings, window=1000, **settings):
    return make_folds(Windows.tile(list(map(Segment.whole, recordings)), window), **settings)


@pytest.mark.parametrize(
    ("kind", "tie"), [("auto", "group"), ("condition", "condition"), ("recording", "digest")]
)
def test_every_window_is_held_out_once_and_apart_from_its_kin(kind, tie):
    fleet = [
        recording(
            f"{label}{machine}{load}{copy}",
            label,
            digest=label + machine + load,
            group=machine,
            condition=load,
        )
        for label, machine, load, copy in product("ab", "vwxyz", "123", "cd")
    ]
    folds = folds_of(fleet, kind=kind)
    ties = np.array([getattr(each, tie) for each in fleet])[folds.windows.owners]
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(600))
    for fitted, held in folds:
        assert not set(ties[fitted]) & set(ties[held])
        assert set(folds.windows[fitted].classes(["a", "b"])) == {0, 1}


def test_a_lone_recording_is_cut_into_blocks_with_a_gap_where_it_can_spare_one():
    folds = folds_of(
        [recording("a", "a", length=8000), recording("b", "b", length=2000), recording("c", "c", length=1000)]
    )
    assert folds.kinds == {"a": "time", "b": "time"}
    assert [(fitted.tolist(), held.tolist()) for fitted, held in folds][:2] == [
        ([3, 4, 5, 6, 7, 9, 10], [0, 1, 8]),
        ([0, 5, 6, 7, 8, 9, 10], [2, 3]),
    ]
