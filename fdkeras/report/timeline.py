"""A recording's verdict over time, in a bounded number of steps however long it is."""

import numpy as np

from fdkeras.diagnosis.verdict import Evidence
from fdkeras.report.charts import Axis, Box, Chart, colour

_FLAT_COLOUR = "#c9ced4"


def timeline(evidence: Evidence, label: str, most_steps: int) -> Chart:
    """A bar for each step, in its answer's colour and as high as its probability.

    Where a window in the step answers otherwise, its colour tops the bar, so that a brief fault still shows.
    """
    count, verdict = len(evidence.flat), evidence.labels.index(label)
    centres_s = evidence.starts_s + evidence.window_s / 2
    edges_s = np.r_[0, (centres_s[:-1] + centres_s[1:]) / 2, evidence.starts_s[-1] + evidence.window_s]
    unit, unit_s = ("min", 60) if edges_s[-1] > 600 else ("s", 1)
    probabilities, boxes = np.where(evidence.flat[:, None], 0, evidence.probabilities), []
    for step in np.array_split(np.arange(count), min(count, most_steps)):
        when = tuple(edges_s[[step[0], step[-1] + 1]] / unit_s)
        bar, odd = (
            probabilities[step].mean(axis=0),
            probabilities[step[probabilities[step, verdict].argmin()]],
        )
        boxes.append(Box(when, (0, float(bar.max()) or 1), _colour_of(bar)))
        if _colour_of(odd) != _colour_of(bar):
            boxes.append(Box(when, (0.7, 1), _colour_of(odd)))
    title = "Answer over time"
    if count > most_steps:
        title += f", in {most_steps} steps. A cap of another colour marks a window that disagrees."
    return Chart(title, Axis.ticked(unit, 0, edges_s[-1] / unit_s), Axis.of_shares(""), boxes=boxes)


def _colour_of(probabilities: np.ndarray) -> str:
    return colour(int(probabilities.argmax())) if probabilities.any() else _FLAT_COLOUR
