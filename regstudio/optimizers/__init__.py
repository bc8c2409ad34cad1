"""Optimizers. They know vectors, not tables.

Each is a generator of steps, which goes on for as long as it can get any further.
It never decides that it has converged: `loop.follow` records its steps and says when to stop.
"""
