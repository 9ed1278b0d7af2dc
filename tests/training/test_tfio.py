import numpy as np
import pytest
import tensorflow as tf

import fdkeras
from fdkeras.training.augmentation import mask_patches
from tests.helpers import tone

pytestmark = pytest.mark.filterwarnings("ignore:(unable to load|file system plugins)")


@pytest.fixture
def audio():
    return pytest.importorskip("tensorflow_io").audio


def test_our_log_mel_is_what_its_functions_give(audio):
    samples = tone("low", 0.975, 16_000)
    mel = audio.melscale(audio.spectrogram(samples, nfft=512, window=400, stride=160), 16_000, 64, 125, 7500)
    ours = fdkeras.layers.LogMelPatches()(samples[None, :, None])[0, 0, 0]
    np.testing.assert_allclose(ours, np.log(mel[:96] + 0.001), atol=1e-3)


def test_masks_cover_whole_frames_and_bands_and_differ_between_patches(audio):
    patches = tf.random.normal((16, 1, 1, 96, 64, 1))
    changed = ~np.isclose(mask_patches(patches), patches, atol=1e-5)[:, 0, 0, ..., 0]
    frames, bands = (changed.mean(axis=2) > 0.9).sum(axis=1), (changed.mean(axis=1) > 0.9).sum(axis=1)
    assert 0 < frames.max() <= 24
    assert 0 < bands.max() <= 8
    assert len(set(frames)) > 3


def test_fine_tuning_with_masks(audio, tones, stand_in_yamnet):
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
