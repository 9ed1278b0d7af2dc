import numpy as np
import pytest
from scipy import stats

from fdkeras.datasets.windows import Segment, Windows
from fdkeras.diagnosis.scores import accuracy_range
from fdkeras.diagnosis.wording import percent, span
from tests.helpers import recording


@pytest.mark.parametrize(
    ("facts", "trials"),
    [
        (lambda at: {}, (8, "recording")),
        (lambda at: {"group": str(at % 4)}, (4, "group")),
        (lambda at: {"digest": str(at % 4)}, (4, "recording")),
    ],
)
@pytest.mark.parametrize("accuracy", [0.75, 1])
def test_the_range_counts_groups_or_recordings_and_not_windows(facts, trials, accuracy):
    segments = [Segment.whole(recording(f"{at}.wav", "a", **facts(at))) for at in range(8)]
    found = accuracy_range(Windows.tile(segments, 100), accuracy)
    expected = stats.binomtest(round(accuracy * trials[0]), trials[0]).proportion_ci(method="wilson")
    assert (found["trials"], found["trial"]) == trials
    np.testing.assert_allclose([found["low"], found["high"]], expected, atol=1e-4)


def test_one_long_recording_among_short_ones_is_nearly_one_trial():
    segments = [Segment.whole(recording(f"{at}.wav", "a", 100 if at else 100_000)) for at in range(8)]
    assert accuracy_range(Windows.tile(segments, 100), 1)["low"] < 0.25


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(share) for share in (0, 1e-5, 0.5, 0.99999, 1)] == [
        "0.0%",
        "0.1%",
        "50.0%",
        "99.9%",
        "100.0%",
    ]


def test_a_range_is_rounded_outwards_so_that_it_holds_its_score():
    assert span({"low": 0.7278, "high": 0.99996}) == "72% to 100%"
    assert span({"low": 0.29, "high": 0.57}) == "29% to 57%"
