"""What a model remembers of its training data, to tell the familiar from the new."""

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from fdkeras.layers.matching import TEMPLATES

_WINDOWS_PER_STATE = 8


def states(rows: np.ndarray, owners: np.ndarray) -> list[np.ndarray]:
    """Gathers similar windows, into at least as many sets as recordings if there is room. Always 8 masks."""
    count = min(TEMPLATES, max(len(set(owners)), len(rows) // _WINDOWS_PER_STATE))
    found = np.zeros(len(rows))
    if count > 1:
        found = AgglomerativeClustering(count).fit_predict(rows.reshape(len(rows), -1))
    return [found == at % count for at in range(TEMPLATES)]


def spectrum_templates(log_powers: np.ndarray, classes: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each class, the mean spectra of its states."""
    by_class = ((log_powers[classes == at], owners[classes == at]) for at in range(classes.max() + 1))
    return np.array(
        [[np.log(np.exp(rows[each]).mean(axis=0)) for each in states(rows, own)] for rows, own in by_class]
    )
