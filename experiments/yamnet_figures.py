"""The YAMNet paper's Figs. 5 and 7 to 9."""

from pathlib import Path
from typing import Any

import numpy as np

import fdkeras
from fdkeras.datasets.dataset import Dataset
from fdkeras.report.panels import panels

_LAYERS = (2, 6, 12)
_FILTERS = 6
_ASCENT_STEPS = 60


def responses(yamnet: str | None, path: Path, note: str) -> None:
    """Fig. 5: the patch that gradient ascent finds to excite each of a few filters most."""
    import keras

    backbone = fdkeras.models.yamnet_backbone(yamnet)
    title = "Log-Mel patches that excite YAMNet's filters (time across, bands upwards)"
    with panels(path, title, note, rows=len(_LAYERS), columns=_FILTERS, inches=(1.7, 1.35)) as axes:
        for row, layer in zip(axes, _LAYERS, strict=True):
            part = keras.Model(
                backbone.get_layer("log_mel").output, backbone.get_layer(f"layer_{layer}").output
            )
            for axis, (number, patch) in zip(row, _ascend(part).items(), strict=True):
                axis.imshow(patch.T, origin="lower", aspect="auto", cmap="magma")
                axis.set(title=f"layer {layer}, filter {number}", xticks=[], yticks=[])


def _ascend(part: Any) -> dict[int, np.ndarray]:
    import tensorflow as tf

    patches = tf.random.stateless_normal((_FILTERS, *part.input_shape[1:]), (0, 0), mean=-1.0, stddev=0.5)
    # A filter that the starting noise leaves silent would give no gradient.
    awake = np.flatnonzero(np.mean(np.asarray(part(patches)) > 0, axis=(0, 1, 2, 3, 4)) > 0.1)
    chosen = awake[np.linspace(0, len(awake) - 1, _FILTERS).astype(int)]
    masks = np.eye(part.output_shape[-1], dtype=np.float32)[chosen]
    for _ in range(_ASCENT_STEPS):
        with tf.GradientTape() as tape:
            tape.watch(patches)
            excitement = tf.reduce_sum(tf.reduce_mean(part(patches), (1, 2, 3, 4)) * masks)
        gradient = tape.gradient(excitement, patches)
        patches += 0.1 * gradient / (tf.math.reduce_std(gradient, (1, 2, 3, 4), keepdims=True) + 1e-12)
    return dict(zip(chosen.tolist(), patches.numpy()[:, 0, 0], strict=True))


def patches(dataset: Dataset, path: Path, note: str) -> None:
    """Fig. 7: what the backbone is shown of each class's first second."""
    import keras

    rate = dataset.sample_rate_hz
    model = fdkeras.models.build("yamnet", num_classes=2, sample_rate_hz=rate, pretrained=False)
    front_end = keras.Model(model.input, model.get_layer("log_mel").output)
    firsts = {recording.label: recording for recording in reversed(dataset.recordings)}
    shown = dataset.labels[:6]
    seconds = np.stack([firsts[label].samples[: round(rate), :1] for label in shown])
    with panels(path, "Log-Mel patches", note, rows=1, columns=len(shown), inches=(2.7, 2.2)) as axes:
        for axis, label, patch in zip(axes[0], shown, np.asarray(front_end(seconds))[:, 0, 0], strict=True):
            image = axis.imshow(patch.T, origin="lower", aspect="auto", cmap="magma", vmin=-7, vmax=3)
            axis.set(title=label, xlabel="frame (10 ms)", ylabel="Mel band")
        axis.figure.colorbar(image, ax=axes[0])


def losses(runs: dict[str, dict[str, Any]], path: Path, note: str) -> None:
    """Fig. 8."""
    columns = -(-len(runs) // 2)
    with panels(path, "Loss by epoch", note, rows=2, columns=columns, inches=(3.4, 2.1)) as axes:
        for axis, (name, run) in zip(axes.T.flat, runs.items(), strict=False):
            for key, label in [("loss", "training"), ("val_loss", "validation")]:
                values = run["history"].get(key, [])
                axis.plot(range(1, len(values) + 1), values, label=label)
            axis.set(title=name, xlabel="epoch", ylim=(0, None))
        axes[0, 0].legend()


def confusions(runs: dict[str, dict[str, Any]], path: Path, note: str) -> None:
    """Fig. 9."""
    title = "Test clips by true class (rows) and answer (columns)"
    with panels(path, title, note, rows=-(-len(runs) // 3), columns=3, inches=(3.7, 3.6)) as axes:
        for axis in axes.flat[len(runs) :]:
            axis.set_visible(False)
        for axis, (name, run) in zip(axes.flat, runs.items(), strict=False):
            counts, labels = np.array(run["test"]["confusion"]), run["test"]["labels"]
            axis.imshow(counts, cmap="Blues", vmin=0, vmax=2 * counts.max())
            for row, column in np.argwhere(counts):
                axis.text(column, row, counts[row, column], ha="center", va="center")
            axis.set_xticks(range(len(labels)), labels, rotation=90)
            axis.set_yticks(range(len(labels)), labels)
            axis.set_title(f"{name}: {run['test']['accuracy']:.1%}")
