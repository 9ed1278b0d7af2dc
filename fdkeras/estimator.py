"""The scikit-learn face."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from fdkeras.api import choose_window, train_on_split
from fdkeras.datasets.dataset import load_dataset
from fdkeras.datasets.manifest import Manifest
from fdkeras.datasets.sources import PathLike
from fdkeras.datasets.splits import Split
from fdkeras.datasets.windows import Segment
from fdkeras.diagnosis.verdict import Prediction
from fdkeras.errors import BadSignalError, FdkerasError, check_positive
from fdkeras.recordings.reading import Entry
from fdkeras.training.plan import make_plan


class FaultClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of recordings. `X` has one in each row, of (samples,) or (samples, channels).

    `fit` learns from all that it is given, and leaves scoring to scikit-learn. The parameters are those
    of `fdkeras.train`, with the model's own in `options`. `rpm` is the speed of all recordings; each
    method also takes one for each. scikit-learn's named scorers pass only `X`, so that may also be a
    DataFrame with the columns `samples` and `rpm`. After fitting, `diagnoser_` can be saved and exported.
    """

    def __init__(
        self,
        model: str = "fusion",
        *,
        sample_rate_hz: float | None = None,
        rpm: float | None = None,
        recipe: str = "default",
        window: int | None = None,
        epochs: int | None = None,
        options: Mapping[str, Any] | None = None,
        precision: str = "auto",
        yamnet: PathLike | None = None,
        seed: int = 0,
    ) -> None:
        self.model = model
        self.sample_rate_hz = sample_rate_hz
        self.rpm = rpm
        self.recipe = recipe
        self.window = window
        self.epochs = epochs
        self.options = options
        self.precision = precision
        self.yamnet = yamnet
        self.seed = seed

    def fit(self, X: Any, y: Any, *, groups: ArrayLike | None = None, rpm: ArrayLike | None = None) -> Self:
        """`groups` names each one's bearing or machine, so that `fusion` is calibrated on unseen ones."""
        if self.sample_rate_hz is None:
            raise FdkerasError("FaultClassifier needs the recordings' rate. Pass sample_rate_hz.")
        y = column_or_1d(y)
        check_classification_targets(y)
        check_consistent_length(X, y, groups)
        classes = np.unique(y)
        names = [None] * len(y) if groups is None else list(map(str, np.asarray(groups)))
        rows = self._rows(X, rpm)
        entries = [
            Entry.of(row, f"X[{at}]", label=str(label), rpm=speed, group=group)
            for at, ((row, speed), label, group) in enumerate(zip(rows, y, names, strict=True))
        ]
        shared = {name: getattr(self, name) for name in ("recipe", "options", "seed", "precision", "yamnet")}
        plan = make_plan(self.model, changes={} if self.epochs is None else {"epochs": self.epochs}, **shared)
        dataset = load_dataset(
            Manifest(name="X", entries=entries), sample_rate_hz=self.sample_rate_hz, channel="all"
        )
        split = Split(train=list(map(Segment.whole, dataset.recordings)))
        shortest = min(len(recording.samples) for recording in dataset.recordings)
        window = choose_window(
            plan, dataset, self.window or min(shortest, plan.preset.window(self.sample_rate_hz))
        )
        self.diagnoser_ = train_on_split(plan, dataset, split, window=window)
        self.classes_ = classes
        self.__dict__.pop("n_features_in_", None)
        if len(lengths := {len(row) for row, _ in rows}) == 1:
            self.n_features_in_ = lengths.pop()
        return self

    def diagnose(self, X: Any, *, rpm: ArrayLike | None = None) -> list[Prediction]:
        """Each recording's full verdict, with its `status`."""
        check_is_fitted(self)
        predict = partial(self.diagnoser_.predict, sample_rate_hz=self.sample_rate_hz, channel="all")
        return [predict(row, rpm=speed) for row, speed in self._rows(X, rpm)]

    def predict_proba(self, X: Any, *, rpm: ArrayLike | None = None) -> np.ndarray:
        found = self.diagnose(X, rpm=rpm)
        for at, each in enumerate(found):
            if each.status == "bad_signal":
                raise BadSignalError(f"X[{at}]", each.reason)
        return np.array([[each.probabilities[str(label)] for label in self.classes_] for each in found])

    def predict(self, X: Any, *, rpm: ArrayLike | None = None) -> np.ndarray:
        best = self.predict_proba(X, rpm=rpm).argmax(axis=1)
        return self.classes_[best]

    def score(
        self, X: Any, y: ArrayLike, sample_weight: Any = None, *, rpm: ArrayLike | None = None
    ) -> float:
        check_consistent_length(X, y, sample_weight)
        return float(np.average(self.predict(X, rpm=rpm) == column_or_1d(y), weights=sample_weight))

    def _rows(self, X: Any, rpm: ArrayLike | None) -> list[tuple[Any, Any]]:
        if "samples" in getattr(X, "columns", ()):
            X, rpm = list(X["samples"]), X.get("rpm") if rpm is None else rpm
        rows = [
            row if hasattr(row, "iloc") else np.asarray(row)
            for row in (X if isinstance(X, list | tuple) else np.asarray(X))
        ]
        if not rows or any(row.ndim == 0 for row in rows):
            raise FdkerasError("X needs a recording in each row: (recordings, samples[, channels]).")
        speeds = np.ravel(np.array(self.rpm if rpm is None else rpm, object)).tolist()
        if len(speeds) not in (1, len(rows)):
            raise FdkerasError(
                f"rpm has {len(speeds)} values for {len(rows)} recordings. Pass one, or one for each."
            )
        for speed in speeds:
            check_positive(rpm=speed)
        return list(zip(rows, speeds * (len(rows) // len(speeds)), strict=True))
