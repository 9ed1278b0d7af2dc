"""Writes a run's model for use without fdkeras."""

from fdkeras.export.saved_model import to_saved_model

__all__ = ["to_saved_model"]
