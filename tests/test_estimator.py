import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fdkeras import FaultClassifier, FdkerasError
from tests.helpers import RATE, tone

Y = np.array([10, 2] * 6)  # As text, these would sort the other way.
X = np.stack([tone("low" if label == 2 else "high", 0.1, seed=at) for at, label in enumerate(Y)])
GROUPS = np.arange(12) // 4


def test_it_works_in_a_pipeline_a_search_and_grouped_cross_validation():
    pipeline = make_pipeline(
        FunctionTransformer(np.negative), FaultClassifier(sample_rate_hz=RATE, yamnet="off")
    )
    grid = {"faultclassifier__options": [{"branches": "spectrum"}]}
    search = GridSearchCV(clone(pipeline), grid, cv=GroupKFold(2), error_score="raise").fit(
        X, Y, groups=GROUPS
    )
    assert search.best_score_ == 1
    assert search.classes_.tolist() == [2, 10]
    np.testing.assert_allclose(search.predict_proba(X[:2]), [[0, 1], [1, 0]], atol=0.1)


def test_each_recording_can_have_its_own_length_and_rpm():
    rows, rpm = [row[: 700 + at] for at, row in enumerate(X)], np.linspace(1000, 2000, 12)
    fitted = FaultClassifier(sample_rate_hz=RATE, yamnet="off").fit(rows, Y, groups=GROUPS, rpm=rpm)
    assert fitted.score(X, Y, rpm=rpm) == 1
    with pytest.raises(FdkerasError, match="rpm"):
        fitted.predict(X)
    with pytest.raises(FdkerasError, match=r"X\[1\]: channel 0 is flat"):
        fitted.predict([X[0], np.zeros(800)], rpm=1500)


def test_mistakes():
    with pytest.raises(NotFittedError):
        FaultClassifier().predict(X)
    with pytest.raises(FdkerasError, match="sample_rate_hz"):
        FaultClassifier().fit(X, Y)


def test_it_checks_lengths_and_records_its_width():
    fitted = FaultClassifier(sample_rate_hz=RATE, yamnet="off").fit(X, Y)
    assert fitted.n_features_in_ == X.shape[1]
    with pytest.raises(ValueError, match="inconsistent numbers"):
        fitted.score(X, Y[:1])


def test_rpm_reaches_a_named_scorer_as_a_column():
    table = pd.DataFrame({"samples": list(X), "rpm": np.linspace(1000, 2000, 12)})
    classifier = FaultClassifier(sample_rate_hz=RATE, yamnet="off")
    found = cross_validate(classifier, table, Y, cv=2, scoring="f1_macro", return_estimator=True)
    assert found["test_score"].tolist() == [1, 1]
    assert found["estimator"][0].diagnoser_.run.uses_rpm
