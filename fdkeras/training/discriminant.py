"""A linear head in closed form."""

import numpy as np
from scipy import linalg


def discriminant(
    features: np.ndarray, classes: np.ndarray, *, shrinkage: float, scaled: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and bias of linear discriminant analysis, with every class as likely as any other.

    `shrinkage` times the mean variance is added to the covariance. The scores are divided by the typical
    squared distance between two classes, which makes them comparable between heads.
    """
    mean, spread = features.mean(axis=0), features.std(axis=0)
    # As in FeatureScaling, a feature that hardly varied is not blown up.
    spread = spread + 0.25 * spread.mean() + 1e-6 if scaled else np.ones_like(spread)
    rows = (features - mean) / spread
    centres = np.stack([rows[classes == at].mean(axis=0) for at in range(classes.max() + 1)])
    rows -= centres[classes]
    ridge = shrinkage * np.vdot(rows, rows) / rows.shape[1] + 1e-6
    if rows.shape[1] < len(rows):
        kernel = _solve(rows.T @ rows, ridge, centres.T)
    else:  # The same, by the smaller of the two square matrices.
        kernel = (centres.T - rows.T @ _solve(rows @ rows.T, ridge, rows @ centres.T)) / ridge
    products = centres @ kernel
    own = products.diagonal()
    typical = np.median((own[:, None] + own - 2 * products)[np.triu_indices(len(own), 1)]) + 1e-30
    kernel = kernel / spread[:, None] / typical
    return kernel, -own / 2 / typical - mean @ kernel


def _solve(square: np.ndarray, ridge: float, right: np.ndarray) -> np.ndarray:
    square[np.diag_indices_from(square)] += ridge
    return linalg.cho_solve(linalg.cho_factor(square, check_finite=False), right, check_finite=False)
