"""What every model must do."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from fdkeras.layers import TimeConv
from fdkeras.models import PRESETS, build, cost
from fdkeras.training.fitting import compile_for_training
from fdkeras.training.recipes import Recipe
from tests.helpers import RATE, tone

every_model = pytest.mark.parametrize("name", PRESETS)


@every_model
def test_size(name):
    preset = PRESETS[name]
    model = build(name, num_classes=10, sample_rate_hz=12_000, pretrained=False)
    assert cost.trainable_parameters(model) == preset.parameters
    if preset.paper_size:
        assert preset.parameters / 1e6 == pytest.approx(preset.paper_size[0], abs=6e-4)
        assert cost.flops(model) / 1e6 == pytest.approx(preset.paper_size[1], rel=0.006)


@every_model
def test_learns_in_mixed_precision_and_reloads_with_another_window_and_two_channels(name, tmp_path):
    keras.utils.set_random_seed(0)
    preset = PRESETS[name]
    window = RATE + 77 if preset.by_second else preset.shortest_window + 77
    model = build(
        name,
        num_classes=2,
        window=window,
        channels=2,
        sample_rate_hz=RATE,
        dtype="mixed_bfloat16",
        pretrained=False,
        **{"depth": 1} if "depth" in preset.options else {},
    )
    windows = np.concatenate(
        [tone(label, 5)[: 4 * window].reshape(2, window, 2) for label in ("low", "high")]
    )
    targets = np.eye(2, dtype="f4")[[0, 0, 1, 1]]
    recipe = Recipe(epochs=1, learning_rate=1e-3, schedule="constant")
    compile_for_training(model, recipe, steps_per_epoch=1, policy="mixed_bfloat16")
    losses = []
    for _ in range(12):
        model.reset_metrics()
        losses.append(model.train_on_batch(windows, targets)[0])
    assert losses[-1] < 0.7 * losses[0]
    assert "bfloat16" in {layer.compute_dtype for layer in model.layers}

    logits = model(windows)
    assert (logits.dtype, logits.shape) == ("float32", (4, 2))
    keras.Model(model.input, model.output).save(tmp_path / "model.keras")
    np.testing.assert_array_equal(keras.saving.load_model(tmp_path / "model.keras")(windows), logits)
    assert keras.config.dtype_policy().name == "float32"


@pytest.mark.parametrize(
    ("name", "parameters"), [("convformer_k3", 229_643), ("global_transformer", 266_827)]
)
def test_table_one_depth(name, parameters):
    assert cost.trainable_parameters(build(name, num_classes=10, depth=5)) == parameters


def test_a_token_keeps_its_patchs_amplitude():
    model = build("liteformer", num_classes=2, window=64, depth=1)
    patch = np.array([1, -1] * 4, "f4")
    window = np.outer([1, 3] * 4, patch).reshape(1, 64, 1).astype("f4")
    tokens = np.asarray(keras.Model(model.input, model.get_layer("block_1").input)(window))[0]
    np.testing.assert_allclose(tokens[1], 3 * tokens[0], rtol=1e-4)


def test_mscnn_still_learns_when_its_filters_outputs_are_all_negative():
    model = build("mscnn", num_classes=2, window=PRESETS["mscnn"].shortest_window)
    convolutions = [layer for layer in model.layers if isinstance(layer, TimeConv)]
    for layer in convolutions:
        layer.bias.assign(np.full(layer.filters, -20.0))
    with tf.GradientTape() as tape:
        logits = model(np.random.default_rng(0).standard_normal((2, *model.input_shape[1:]), "f4"))
    gradients = tape.gradient(logits, [layer.kernel for layer in convolutions])
    assert [bool(np.any(gradient)) for gradient in gradients] == [True] * 6
