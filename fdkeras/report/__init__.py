"""Figures. Nothing here imports TensorFlow."""
