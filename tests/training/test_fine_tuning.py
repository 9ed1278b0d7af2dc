from functools import partial

import keras
import numpy as np
import pytest

import fdkeras
from fdkeras import FdkerasError
from fdkeras.models import PRESETS, build
from fdkeras.models.familiarity import with_novelty
from fdkeras.training.inheritance import Parent
from tests.helpers import BEARING_STATES, RATE, bearing, tone, write_wav


@pytest.fixture
def new_tones(tmp_path):
    """Another logger's rate, and a third class, which sorts first."""
    for seed in range(10, 14):
        high, low = (tone(label, 1, 2 * RATE, seed) for label in ("high", "low"))
        for label, samples in {"both": high + low, "high": high, "low": low}.items():
            write_wav(tmp_path / "new" / label / f"{seed}.wav", samples, 2 * RATE)
    return tmp_path / "new"


def test_a_network_starts_from_its_parent_and_learns_a_new_class(run, diagnoser, tones, new_tones, tmp_path):
    fdkeras.train(new_tones, init_from=run, out=tmp_path / "heir", epochs=2, seed=5, precision="float32")
    heir = fdkeras.load(tmp_path / "heir")
    assert (heir.run.model, heir.run.window, heir.run.sample_rate_hz) == ("liteformer", 256, RATE)
    assert heir.labels == ["both", "high", "low"]
    assert heir.run.scores["accuracy"] > 0.95
    kernels = [each.model.get_layer("patches").kernel.numpy().ravel() for each in (diagnoser, heir)]
    assert 0.9 < np.corrcoef(kernels)[0, 1] < 1
    assert len(heir.evaluate(tones)["left_out"]) == 6  # All that the parent had, but its test side.


def test_fusion_keeps_its_parents_layers_and_leans_on_its_heads(fusion_run, tmp_path, monkeypatch):
    for state in BEARING_STATES:
        write_wav(tmp_path / "new" / state / "a.wav", bearing(state, 7, 1200, seconds=2))
    monkeypatch.setenv("FDKERAS_YAMNET", "off")  # The parent has its own copy.
    parent, heir = fdkeras.load(fusion_run), fdkeras.train(tmp_path / "new", init_from=fusion_run, rpm=1200)
    assert (heir.run.yamnet, heir.run.options) == (parent.run.yamnet, parent.run.options)
    for ours, theirs in zip(
        *(each.model.get_layer("layer_3").get_weights() for each in (heir, parent)), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)
    alone = fdkeras.train(tmp_path / "new", rpm=1200)
    old, new, own = (
        each.model.get_layer("envelope_head").kernel.numpy().ravel() for each in (parent, heir, alone)
    )
    assert np.corrcoef(old, new)[0, 1] > np.corrcoef(old, own)[0, 1] + 0.05
    for state in BEARING_STATES:
        assert heir.predict(bearing(state, 7, 1400, seed=1), sample_rate_hz=RATE, rpm=1400).label == state


def test_what_the_parent_learned_from_is_never_scored(run, tones, fusion_run):
    with pytest.raises(FdkerasError, match="has learned from"):
        fdkeras.train(tones, init_from=run, seed=1)
    with pytest.raises(FdkerasError, match="has learned from"):
        fdkeras.train(fusion_run.parent / "manifest.csv", init_from=fusion_run)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"model": "wdcnn"}, "sets model to liteformer"),
        ({"depth": 2}, "sets depth to 1"),
        ({"yamnet": "off"}, "Leave --yamnet out"),
        ({"healthy_only": True}, "nothing to hand on"),
    ],
)
def test_the_parent_sets_the_design(run, new_tones, asked, message):
    with pytest.raises(FdkerasError, match=message):
        fdkeras.train(new_tones, init_from=run, **asked)


@pytest.mark.parametrize(("name", "options"), [("mscnn", {}), ("resnet18", {}), ("yamnet", {"unfreeze": 2})])
def test_parallel_branches_and_labels_keep_their_places(name, options):
    window = PRESETS[name].shortest_window
    new = partial(build, name, num_classes=3, window=window, sample_rate_hz=RATE, pretrained=False)
    parent, heir = with_novelty(new(), sample_rate_hz=RATE, share_of_band=1), new(**options)
    Parent(parent, ["a", "b", "c"], None).hand_to_network(heir, ["c", "a", "b"])
    windows = tone("low")[: 2 * window].reshape(2, window, 1)
    expected, found = (np.asarray(keras.ops.log_softmax(each(windows))) for each in (parent, heir))
    np.testing.assert_allclose(found, expected[:, [2, 0, 1]], atol=1e-5)
