import keras
import numpy as np
import pytest
import tensorflow as tf

from fdkeras.training import precision
from fdkeras.training.augmentation import augment
from fdkeras.training.optimizer import make_optimizer
from fdkeras.training.pipeline import Examples, training_batches
from fdkeras.training.recipes import Recipe


@pytest.mark.parametrize(
    ("capability", "cpu_flags", "policy"),
    [
        (None, "avx2 avx512f", "float32"),
        (None, "avx2 avx512_bf16", "mixed_bfloat16"),
        ((7, 5), "avx512_bf16", "mixed_float16"),
        ((8, 6), "avx2", "mixed_bfloat16"),
    ],
)
def test_auto_precision_follows_the_hardware(monkeypatch, tmp_path, capability, cpu_flags, policy):
    (tmp_path / "cpuinfo").write_text(f"flags : {cpu_flags}")
    monkeypatch.setattr(precision, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["gpu"] if capability else [])
    monkeypatch.setattr(
        tf.config.experimental, "get_device_details", lambda _: {"compute_capability": capability}
    )
    assert precision.choose_policy("auto") == policy


def test_only_float16_scales_the_loss():
    optimizers = [
        make_optimizer(Recipe(epochs=1, learning_rate=1), 10, policy) for policy in precision.POLICIES
    ]
    assert [isinstance(each, keras.optimizers.LossScaleOptimizer) for each in optimizers] == [
        False,
        False,
        True,
    ]


def test_the_papers_optimiser_is_adam_with_a_cosine_for_each_epoch():
    optimizer = make_optimizer(Recipe(epochs=3, learning_rate=0.1, schedule="cosine_by_epoch"), 2, "float32")
    variable, expected, mean, square = keras.Variable([1.0, 1.0]), np.ones(2), 0, 0
    for step, rate in enumerate([0.1, 0.1, 0.075, 0.075, 0.025, 0.025], start=1):
        gradient = np.array([np.cos(step), 1e-8], "f4")
        optimizer.apply([tf.constant(gradient)], [variable])
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    np.testing.assert_allclose(variable, expected, atol=1e-4)


def test_windows_are_cut_only_as_they_are_needed():
    cut = []

    def inputs(at):
        cut.extend(at)
        return at[:, None].astype("f4")

    examples = Examples(inputs, np.arange(100_000, dtype="f4"), np.ones(100_000, "f4"))
    windows, targets, _ = next(iter(training_batches(examples, batch_size=8, augmented=False, seed=0)))
    np.testing.assert_array_equal(windows[:, 0], targets)
    assert len(cut) < 100


def test_augmentation_moves_a_tone_by_at_most_four_percent():
    tones = np.tile(np.sin(2 * np.pi * 500 * np.arange(2048) / 2048, dtype="f4")[None, :, None], (64, 1, 1))
    peaks = np.abs(np.fft.rfft(augment(tf.constant(tones), tf.constant([1, 2]))[..., 0])).argmax(axis=1)
    assert 480 <= peaks.min() < 490 < 510 < peaks.max() <= 520
