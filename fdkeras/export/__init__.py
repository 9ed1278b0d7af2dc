"""Writes a run's model for use without fdkeras."""

from fdkeras.export.agreement import Export
from fdkeras.export.writing import write

__all__ = ["Export", "write"]
