"""Charts of how a model learned, how sure it is, and how it arranges windows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from fdkeras.diagnosis.scores import Answers
from fdkeras.diagnosis.wording import counted, percent
from fdkeras.report.charts import INK, Axis, Chart, Dot, Line, colour

_FEWEST_MAPPED, _MOST_MAPPED, _COMPONENTS = 6, 240, 30


@dataclass(frozen=True)
class Calibration:
    """`gap` is the mean distance of the dots from the diagonal: the expected calibration error."""

    chart: Chart
    confidence: float
    gap: float


def calibration(answers: Answers) -> Calibration:
    confidence, right = answers.probabilities.max(axis=1), answers.right
    tenths, dots, gap = np.minimum(confidence * 10, 9).astype(int), [], 0.0
    for among in (tenths == tenth for tenth in np.unique(tenths)):
        sure, accuracy = float(confidence[among].mean()), float(right[among].mean())
        hint = f"{counted(among.sum(), 'window')}: {percent(sure)} sure, {percent(accuracy)} right"
        dots.append(Dot(sure, accuracy, colour(0), hint, radius=round(3 + 7 * np.sqrt(among.mean()), 1)))
        gap += among.mean() * abs(sure - accuracy)
    diagonal = Line(np.arange(2), np.arange(2), dashed=True)
    chart = Chart(
        "Share of windows that are right", Axis.of_shares("confidence"), Axis.of_shares(""), [diagonal], dots
    )
    return Calibration(chart, float(confidence.mean()), gap)


def learning_curves(history: dict[str, list[float]]) -> list[Chart]:
    """Training has the first colour, and validation the second."""
    charts = []
    for name in filter(history.__contains__, ("loss", "accuracy")):
        curves = [np.array(history[key]) for key in (name, f"val_{name}") if key in history]
        epochs = np.arange(1, len(curves[0]) + 1)
        charts.append(
            Chart(
                name.capitalize(),
                Axis.ticked("epoch", 1, len(epochs), least_step=1),
                Axis.ticked("", 0, 1.05 * np.nanmax(curves)) if name == "loss" else Axis.of_shares(""),
                [Line(epochs, np.nan_to_num(curve), colour(at)) for at, curve in enumerate(curves)],
                [
                    Dot(len(epochs), curve[-1], colour(at), f"{curve[-1]:.3g}")
                    for at, curve in enumerate(curves)
                ],
            )
        )
    return charts


def embedding_map(answers: Answers, short: Callable[[str], str]) -> Chart | None:
    """t-SNE of the windows that have embeddings. Wrong answers are hollow."""
    from sklearn.manifold import TSNE

    if answers.embedded is None or answers.embeddings is None or len(answers.embedded) < _FEWEST_MAPPED:
        return None
    step = -(-len(answers.embedded) // _MOST_MAPPED)
    mapped = answers.embedded[::step]
    vectors = answers.embeddings[::step].reshape(len(mapped), -1).astype(np.float64)
    vectors -= vectors.mean(axis=0)
    spreads, directions = linalg.eigh(vectors @ vectors.T)  # There are far fewer windows than features.
    if spreads[-1] <= 0:
        return None
    components = (directions * np.sqrt(np.maximum(spreads / spreads[-1], 0)))[:, -_COMPONENTS:]
    # For so few points the exact method is ten times as fast as the default.
    tsne = TSNE(method="exact", perplexity=min(20, len(vectors) / 4), max_iter=400, random_state=0)
    places = tsne.fit_transform(components)

    truth, right, dots = answers.truth[mapped], answers.right[mapped], []
    for at, owner in enumerate(answers.windows.owners[mapped]):
        recording = answers.windows.segments[owner].recording
        hint = f"{recording.label}: {short(recording.name)}"
        dots.append(Dot(places[at, 0], places[at, 1], colour(truth[at]), hint, hollow=not right[at]))
    dots += _class_numbers(places, truth)
    margins = 0.08 * np.ptp(places, axis=0) + 1e-9
    across, up = (
        Axis("", *ends)
        for ends in zip(places.min(axis=0) - margins, places.max(axis=0) + margins, strict=True)
    )
    return Chart("t-SNE of the embeddings", across, up, dots=dots)


def _class_numbers(places: np.ndarray, truth: np.ndarray) -> list[Dot]:
    """Each class's number goes on top of its main cluster. Numbers that would overlap are joined."""
    numbers: list[Dot] = []
    reach = 0.05 * np.ptp(places, axis=0)
    for number in np.unique(truth):
        own = places[truth == number]
        distances = np.linalg.norm(own - np.median(own, axis=0), axis=1)
        top = max(own[distances <= 2 * np.median(distances)], key=lambda place: place[1])
        for at, other in enumerate(numbers):
            if (np.abs(top - (other.x, other.y)) < reach).all():
                numbers[at] = replace(other, colour=INK, text=f"{other.text}, {number + 1}")
                break
        else:
            numbers.append(Dot(top[0], top[1], colour(number), text=str(number + 1)))
    return numbers
