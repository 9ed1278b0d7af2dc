"""The LiteFormer paper's Figs. 4 to 8."""

from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

import fdkeras
from fdkeras.datasets.windows import Windows
from fdkeras.report.panels import panels
from fdkeras.sweeps.trials import Trial

_BLOCKS = ("block_1", "block_5", "block_7")
_MOST_MAPPED = 600


def stress(scores: pd.DataFrame, path: Path, note: str) -> None:
    """Figs. 7 and 8, for the models that were trained with noise or imbalance."""
    models = list(dict.fromkeys(scores[scores.part.isin(["noise", "imbalance"])].model))
    balanced = scores[scores.part == "clean"].assign(part="imbalance", level=1)
    scores = pd.concat([scores, balanced])
    parts = [
        ("noise in test", "Trained clean", "SNR of the test (dB)"),
        ("noise", "Trained with the same noise", "SNR (dB)"),
        ("imbalance", "Imbalanced training classes", "group (1 is balanced)"),
    ]
    with panels(path, "Accuracy under noise and imbalance", note, rows=1, columns=3, inches=(3.8, 3)) as axes:
        for axis, (part, title, across) in zip(axes[0], parts, strict=True):
            chosen = scores[scores.part == part]
            for model in models:
                axis.plot(
                    100 * chosen[chosen.model == model].groupby("level").accuracy.mean(), "o-", label=model
                )
            axis.set(title=title, xlabel=across, ylabel="accuracy (%)", xticks=sorted(set(chosen.level)))
        if models:
            axes[0, 0].legend()


def inside(run: Path, trial: Trial, folder: Path, note: str) -> None:
    """Figs. 4 to 6, from a trained LiteFormer and its test windows."""
    import keras

    diagnoser = fdkeras.load(run)
    model, window = diagnoser.model, diagnoser.run.window
    windows = Windows.tile(trial.sides(window).test, window).at_most(_MOST_MAPPED)
    raw, classes = windows.cut(), windows.classes(diagnoser.labels)
    blocks = keras.Model(model.input, [model.get_layer(name).output for name in _BLOCKS])
    maps = dict(zip(_BLOCKS, blocks.predict(raw, verbose=0), strict=True))
    _kernels({name: model.get_layer(name).mixer.kernel.numpy() for name in _BLOCKS}, folder, note)
    shown = {diagnoser.labels[classes[at]]: at for at in (len(raw) // 3, 2 * len(raw) // 3)}
    _feature_maps({"signal": raw} | maps, shown, folder, note)
    vectors = {"signal": (raw / raw.std(axis=1, keepdims=True)).reshape(len(raw), -1)}
    _tsne(
        vectors | {name: each.mean(axis=1) for name, each in maps.items()},
        classes,
        diagnoser.labels,
        folder,
        note,
    )


def _kernels(kernels: dict[str, np.ndarray], folder: Path, note: str) -> None:
    limit = max(np.abs(kernel).max() for kernel in kernels.values())
    title = "Depthwise kernels"
    with panels(folder / "liteformer_kernels.png", title, note, rows=1, columns=3, inches=(3.8, 1.8)) as axes:
        for axis, (name, kernel) in zip(axes[0], kernels.items(), strict=True):
            image = axis.imshow(kernel, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
            axis.set(title=f"{name}: RMS {np.sqrt(np.mean(kernel**2)):.3f}", xlabel="channel", ylabel="tap")
        axis.figure.colorbar(image, ax=axes[0])


def _feature_maps(maps: dict[str, np.ndarray], shown: dict[str, int], folder: Path, note: str) -> None:
    path, title = (
        folder / "liteformer_feature_maps.png",
        "A window, and each block's output averaged over channels",
    )
    with panels(path, title, note, rows=len(shown), columns=len(maps), inches=(2.9, 1.7)) as axes:
        for row, (label, at) in zip(axes, shown.items(), strict=True):
            for axis, (name, each) in zip(row, maps.items(), strict=True):
                axis.plot(each[at].mean(axis=-1), linewidth=0.6)
                axis.set(title=f"{label}: {name}", xlabel="sample" if name == "signal" else "token")


def _tsne(
    vectors: dict[str, np.ndarray], classes: np.ndarray, labels: list[str], folder: Path, note: str
) -> None:
    colours = matplotlib.colormaps["tab10" if len(labels) <= 10 else "tab20"]
    path, title = folder / "liteformer_tsne.png", "t-SNE of test windows, and of each block's mean token"
    with panels(path, title, note, rows=1, columns=len(vectors), inches=(2.9, 2.8)) as axes:
        for axis, (name, each) in zip(axes[0], vectors.items(), strict=True):
            points = TSNE(perplexity=min(30, len(each) - 1), random_state=0).fit_transform(each)
            dots = [
                axis.scatter(*points[classes == at].T, s=5, color=colours(at % 20))
                for at in range(len(labels))
            ]
            axis.set(title=name, xticks=[], yticks=[])
        axis.legend(dots, labels, loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2, frameon=False)
