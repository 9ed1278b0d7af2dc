"""Recipes, input pipelines, precision and fitting."""
