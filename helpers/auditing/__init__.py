"""Datasets and loaders to findings."""
