"""Investigations that are built on a whole fit.

Each refits or re-evaluates the same model: over a grid of two parameters, from many starts, under
several optimizers, on held-out rows, or on data sets drawn from a known truth.
They give plain numbers. `charts` and `export` turn those into plots and tables.
"""
