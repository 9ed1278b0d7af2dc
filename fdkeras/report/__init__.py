"""Self-contained HTML pages, and figures. Nothing here imports TensorFlow."""

from fdkeras.report.predictions_page import of_predictions
from fdkeras.report.scores_page import of_evaluation

__all__ = ["of_evaluation", "of_predictions"]
