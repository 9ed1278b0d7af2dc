import shutil
import tarfile

import numpy as np
import pytest

from fdkeras import FdkerasError
from fdkeras.models import yamnet_backbone, yamnet_weights
from fdkeras.models.yamnet_weights import load_weights
from tests.helpers import tone


@pytest.mark.filterwarnings("ignore:pkg_resources")
def test_embeddings_match_the_hub_model(real_data):
    import tensorflow_hub as hub

    clips = np.stack([tone(label, 0.975, 16_000) for label in ("low", "high")])
    hub_model = hub.load(str(real_data / "yamnet"))
    expected = np.concatenate([hub_model(clip)[1] for clip in clips])
    assert expected.max() > 0.5
    np.testing.assert_allclose(yamnet_backbone(real_data / "yamnet")(clips[..., None]), expected, atol=1e-3)


def test_the_backbone_is_convolution_norm_and_relu(stand_in_yamnet):
    import keras
    import tensorflow as tf

    backbone = yamnet_backbone(stand_in_yamnet, depth=2)
    clip = tone("low", 0.975, 16_000)[None, :, None]
    x = keras.Model(backbone.input, backbone.get_layer("log_mel").output)(clip)[0, 0, ..., None]
    arrays = [each.numpy() for each in tf.saved_model.load(str(stand_in_yamnet)).weights]
    for at, (convolve, stride) in enumerate(
        [(tf.nn.conv2d, 2), (tf.nn.depthwise_conv2d, 1), (tf.nn.conv2d, 1)]
    ):
        kernel, beta, mean, variance = arrays[4 * at : 4 * at + 4]
        x = tf.nn.relu(
            (convolve(x, kernel, [1, stride, stride, 1], "SAME") - mean) / np.sqrt(variance + 1e-4) + beta
        )
    np.testing.assert_allclose(backbone(clip), np.mean(x, axis=1).reshape(1, -1), atol=1e-4)


def test_a_handle_is_downloaded_once_into_the_lasting_cache(stand_in_yamnet, server, monkeypatch):
    with tarfile.open(server.folder / "1", "w:gz", compresslevel=0) as archive:
        archive.add(stand_in_yamnet, ".")
    monkeypatch.setenv("FDKERAS_YAMNET", server.url + "1")
    described = load_weights().describe()
    monkeypatch.setenv("FDKERAS_OFFLINE", "1")
    assert described == load_weights().describe() == load_weights(stand_in_yamnet).describe()
    assert not described["official"]
    assert server.requests == ["/1?tf-hub-format=compressed"]


def test_a_download_that_is_no_model_is_not_kept(server, tmp_path):
    (server.folder / "1").write_text("a login page")
    with pytest.raises(FdkerasError, match="not the YAMNet model"):
        load_weights(server.url + "1")
    assert not list((tmp_path / "cache/yamnet").iterdir())


def test_missing_weights_name_the_remedy(stand_in_yamnet, tmp_path):
    with pytest.raises(FdkerasError, match=r"FDKERAS_OFFLINE.*FDKERAS_YAMNET"):
        load_weights()
    with pytest.raises(FdkerasError, match="no saved_model"):
        load_weights(tmp_path)
    shutil.copytree(stand_in_yamnet, tmp_path / "half", ignore=shutil.ignore_patterns("variables.data*"))
    with pytest.raises(FdkerasError, match="damaged"):
        load_weights(tmp_path / "half")


def test_the_default_download_is_checked_before_it_is_loaded(stand_in_yamnet, server, tmp_path, monkeypatch):
    with tarfile.open(server.folder / "1", "w:gz", compresslevel=0) as archive:
        archive.add(stand_in_yamnet, ".")
    monkeypatch.setattr(yamnet_weights, "OFFICIAL_HANDLE", server.url + "1")
    with monkeypatch.context() as patch, pytest.raises(FdkerasError, match=r"checksum.*pass the folder"):
        patch.setattr(yamnet_weights, "_read", lambda *_: pytest.fail("The archive was loaded."))
        load_weights()
    assert not list((tmp_path / "cache/yamnet").iterdir())
    monkeypatch.setattr(yamnet_weights, "_OFFICIAL_SHA256", load_weights(stand_in_yamnet).sha256)
    assert load_weights().describe()["official"]


def test_the_backbone_takes_waveforms_without_a_channel_axis(stand_in_yamnet):
    import keras

    backbone, waveform = yamnet_backbone(stand_in_yamnet, depth=2), keras.Input((15_600,))
    clips = tone("low", 1.95, 16_000).reshape(2, -1)
    np.testing.assert_array_equal(
        keras.Model(waveform, backbone(waveform))(clips), backbone(clips[..., None])
    )
