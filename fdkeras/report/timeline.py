"""A recording's verdict over time, in a bounded number of steps however long it is."""

import numpy as np

from fdkeras.diagnosis.verdict import Evidence
from fdkeras.report.charts import Axis, Box, Chart, colour

_FLAT_COLOUR = "#c9ced4"


def timeline(evidence: Evidence, label: str, most_steps: int) -> Chart:
    """A bar for each step, in its answer's colour and as high as its probability.

    A step of several windows shows the one least like the verdict, so that a brief fault isn't averaged away.
    """
    count, verdict = len(evidence.flat), evidence.labels.index(label)
    unit, unit_s = ("min", 60) if count * evidence.window_s > 600 else ("s", 1)
    agreement, boxes = np.where(evidence.flat, -1, evidence.probabilities[:, verdict]), []
    for step in np.array_split(np.arange(count), min(count, most_steps)):
        at, when = (
            step[agreement[step].argmin()],
            np.array([step[0], step[-1] + 1]) * evidence.window_s / unit_s,
        )
        answer = int(evidence.probabilities[at].argmax())
        height, ink = (
            (1, _FLAT_COLOUR) if evidence.flat[at] else (evidence.probabilities[at, answer], colour(answer))
        )
        boxes.append(Box(tuple(when), (0, float(height)), ink))
    title = "Answer over time" + f", the least agreeing of every {-(-count // most_steps)} windows" * (
        count > most_steps
    )
    return Chart(
        title, Axis.ticked(unit, 0, count * evidence.window_s / unit_s), Axis.of_shares(""), boxes=boxes
    )
