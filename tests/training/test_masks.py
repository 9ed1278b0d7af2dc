import numpy as np
import pytest
import tensorflow as tf

import fdkeras
from fdkeras.training.augmentation import mask_patches


def test_masks_cover_whole_frames_and_bands_and_differ_between_patches():
    patches = tf.random.stateless_normal((16, 1, 1, 96, 64, 1), [0, 0])
    changed = ~np.isclose(mask_patches(patches, [0, 1]), patches, atol=1e-5)[:, 0, 0, ..., 0]
    frames, bands = (changed.mean(axis=2) > 0.9).sum(axis=1), (changed.mean(axis=1) > 0.9).sum(axis=1)
    assert 0 < frames.max() <= 24
    assert 0 < bands.max() <= 8
    assert len(set(frames)) > 3
    np.testing.assert_array_equal(mask_patches(patches, [0, 1]), mask_patches(patches, [0, 1]))
    assert not np.array_equal(mask_patches(patches, [0, 1]), mask_patches(patches, [0, 2]))


def test_fine_tuning_with_masks(tones, stand_in_yamnet):
    settings = {
        "model": "yamnet",
        "yamnet": stand_in_yamnet,
        "depth": 2,
        "unfreeze": 1,
        "epochs": 1,
        "batch_size": 4,
    }
    masked, plain = (fdkeras.train(tones, masks=masks, **settings).run for masks in (True, False))
    assert masked.scores["accuracy"] == 1
    assert masked.history["loss"] != pytest.approx(plain.history["loss"], rel=1e-3)
