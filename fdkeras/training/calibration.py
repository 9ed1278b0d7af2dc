"""What windows that were held out say about a model: how far to trust its branches, and how far from home."""

from collections import Counter

import numpy as np
from scipy import optimize, special

from fdkeras.datasets.windows import Windows
from fdkeras.layers.novelty import LEAST_LIMIT_DB

_WINDOWS_PER_BEARING = 4  # One bearing's windows are so alike that more of them prove no more.
_TEMPERATURE_SPREAD, _BRANCH_SPREAD = 1.0, 0.2  # Of the priors on the factors' logs.
_ODD_SHARE = 0.2  # Some defects fool every method. They shouldn't decide between branches.
_FAMILIAR_SHARE, _SAFE_ACCURACY = 0.9, 0.97
_BEARINGS_FOR_HALF_TRUST = 10


def reliability(scores: np.ndarray, classes: np.ndarray) -> float:
    """How much of its lead a `discriminant` keeps on held-out windows: 1 for all of it, near 0 for chance."""
    own = scores[np.arange(len(scores)), classes]
    lead = own - (scores.sum(axis=1) - own) / (scores.shape[1] - 1)
    usual = np.mean([np.median(lead[classes == at]) for at in np.unique(classes)])
    return float(np.clip(usual / 0.5, 0.02, 1))


def calibrate(terms: np.ndarray, classes: np.ndarray, windows: Windows) -> np.ndarray:
    """Factors for `terms`, of (windows, classes, regimes, branches), that make their sum's softmax fit.

    First the branches are weighed, and then each regime gets its temperature. The factors stay near 1
    unless the windows give cause, so a few easy ones can't make a model certain.
    """
    terms, counts = terms.astype(np.float64), np.bincount(classes)
    evidence = sum(min(count, _WINDOWS_PER_BEARING) for count in _bearings(windows).values())
    weights = evidence / (np.count_nonzero(counts) * counts[classes])
    shares = _fit(terms, classes, weights, odd_share=_ODD_SHARE, branch_spread=_BRANCH_SPREAD)
    shares /= np.exp(np.log(shares).mean(axis=1, keepdims=True))
    summed = np.sum(terms * shares, axis=3, keepdims=True)
    return shares * _fit(summed, classes, weights, odd_share=1e-9, branch_spread=0)


def _fit(
    terms: np.ndarray, classes: np.ndarray, weights: np.ndarray, *, odd_share: float, branch_spread: float
) -> np.ndarray:
    """The most probable factors, if `odd_share` of the labels have nothing to do with the terms."""
    truth, (regimes, branches) = np.eye(terms.shape[1])[classes], terms.shape[2:]

    def factors(free: np.ndarray) -> np.ndarray:
        return np.exp(
            _TEMPERATURE_SPREAD * free[:regimes, None]
            + branch_spread * free[regimes:].reshape(regimes, branches)
        )

    def loss_and_gradient(free: np.ndarray) -> tuple[float, np.ndarray]:
        p = special.softmax(np.tensordot(terms, factors(free)), axis=1)
        explained = (1 - odd_share) * (p * truth).sum(axis=1)
        likelihood = explained + odd_share / terms.shape[1]
        slopes = factors(free) * np.tensordot(
            (weights * explained / likelihood)[:, None] * (p - truth), terms
        )
        gradient = np.r_[_TEMPERATURE_SPREAD * slopes.sum(axis=1), branch_spread * slopes.ravel()]
        return free @ free / 2 - weights @ np.log(likelihood), free + gradient

    start = np.zeros(regimes * (1 + branches))
    return factors(optimize.minimize(loss_and_gradient, start, jac=True, bounds=[(-8, 4)] * len(start)).x)


def familiar_limit_db(
    distance_db: np.ndarray, logits: np.ndarray, classes: np.ndarray, windows: Windows
) -> np.ndarray:
    """For each class, how far a spectrum may lie from those that it had in training.

    It goes past 3 dB only as far as the answers stayed right, and until nine in ten windows are within
    it. If few bearings vouch for that, it goes only a part of the way. A class whose own held-out
    windows stayed near gains nothing from the others'.
    """
    answers = logits.argmax(axis=1)
    distance_db = distance_db[np.arange(len(answers)), answers]
    far = np.flatnonzero(
        (distance_db > LEAST_LIMIT_DB) & (distance_db <= np.quantile(distance_db, _FAMILIAR_SHARE))
    )
    far = far[np.argsort(distance_db[far])]
    accuracy = np.cumsum(answers[far] == classes[far]) / np.arange(1, len(far) + 1)
    if not len(safe := np.flatnonzero(accuracy >= _SAFE_ACCURACY)):
        return np.full(logits.shape[1], LEAST_LIMIT_DB)
    bearings = len(_bearings(windows[far[: safe[-1] + 1]]))
    trust = bearings / (bearings + _BEARINGS_FOR_HALF_TRUST)
    farthest_db = np.full(logits.shape[1], LEAST_LIMIT_DB)
    np.maximum.at(farthest_db, classes, np.where(answers == classes, distance_db, 0))
    return np.minimum(farthest_db, LEAST_LIMIT_DB + trust * (distance_db[far[safe[-1]]] - LEAST_LIMIT_DB))


def _bearings(windows: Windows) -> Counter[tuple[str | None, str]]:
    """Counts the windows of each bearing. Without groups, each recording passes for one."""
    recordings = (windows.segments[owner].recording for owner in windows.distinct().owners)
    return Counter((each.label, each.group or each.source) for each in recordings)
