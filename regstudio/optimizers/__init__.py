"""Optimizers, each a generator of steps. They know vectors, not tables."""
