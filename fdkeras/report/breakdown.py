"""A test's answers by class, condition and recording, and the windows that are worth a look."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fdkeras.diagnosis.scores import Answers
from fdkeras.recordings.recording import Recording

_MOST_MISTAKES = 8


@dataclass(frozen=True)
class Part:
    """Some windows, with the `first` of their recordings. Their mean favours the class `verdict`."""

    first: Recording
    recordings: int
    windows: int
    accuracy: float
    verdict: int
    confidence: float


@dataclass(frozen=True)
class Moment:
    """One window's answer. `own` is the probability that it gave to the true class."""

    recording: Recording
    start: int
    truth: int
    answered: int
    confidence: float
    own: float


def by_class(scores: dict[str, Any]) -> list[dict[str, Any]]:
    """A value is None where there is nothing to count."""
    confusion, rows = np.array(scores["confusion"]), []
    for at, row in enumerate(confusion):
        wrong, answered = np.where(np.arange(len(row)) == at, 0, row), confusion[:, at].sum()
        rows.append(
            {
                "windows": int(row.sum()),
                "recall": row[at] / row.sum() if row.any() else None,
                "precision": row[at] / answered if answered else None,
                "taken_for": int(wrong.argmax()) if wrong.any() else None,
            }
        )
    return rows


def parts(answers: Answers, key: Callable[[Recording], Hashable]) -> list[Part]:
    """A part for each value of `key`, the least accurate first."""
    found, right, own = [], answers.right, _own(answers)
    for positions, recordings in sorted(
        _gather(answers, key), key=lambda part: (right[part[0]].mean(), own[part[0]].mean())
    ):
        mean = answers.probabilities[positions].mean(axis=0)
        found.append(
            Part(
                first=recordings[0],
                recordings=len(set(recordings)),
                windows=len(positions),
                accuracy=float(right[positions].mean()),
                verdict=int(mean.argmax()),
                confidence=float(mean.max()),
            )
        )
    return found


def worst_windows(answers: Answers) -> list[Moment]:
    """The worst window of each of the worst recordings: mistakes if there are any, else the closest calls."""
    own, right = _own(answers), answers.right
    worst = [
        at[np.lexsort((own[at], right[at]))[0]] for at, _ in _gather(answers, lambda recording: recording)
    ]
    chosen = [at for at in worst if not right[at]] or worst
    return [_moment(answers, at) for at in sorted(chosen, key=own.__getitem__)[:_MOST_MISTAKES]]


def typical_windows(answers: Answers) -> list[Moment]:
    """For each class, the window that the model finds neither easy nor hard."""
    own = _own(answers)
    middles = (at[np.argsort(own[at])[len(at) // 2]] for at, _ in _gather(answers, lambda each: each.label))
    return sorted((_moment(answers, at) for at in middles), key=lambda moment: moment.truth)


def _gather(
    answers: Answers, key: Callable[[Recording], Hashable]
) -> list[tuple[np.ndarray, list[Recording]]]:
    """For each value of `key`, the positions of its windows, and their recordings."""
    recordings = [answers.windows.segments[owner].recording for owner in answers.windows.owners]
    positions = defaultdict(list)
    for at, recording in enumerate(recordings):
        positions[key(recording)].append(at)
    return [(np.array(each), [recordings[at] for at in each]) for each in positions.values()]


def _own(answers: Answers) -> np.ndarray:
    return answers.probabilities[np.arange(len(answers.windows)), answers.truth]


def _moment(answers: Answers, at: int) -> Moment:
    segment, probabilities = answers.windows.segments[answers.windows.owners[at]], answers.probabilities[at]
    truth = answers.labels.index(segment.label)
    return Moment(
        recording=segment.recording,
        start=int(answers.windows.starts[at]),
        truth=truth,
        answered=int(probabilities.argmax()),
        confidence=float(probabilities.max()),
        own=float(probabilities[truth]),
    )
