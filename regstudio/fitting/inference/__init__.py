"""What a fit says beyond its estimates: uncertainty, tests and predictions.

All of it is written against the objective's `Linearization`, so one formula serves a line, a curve
and a likelihood. Only profiles and the bootstrap go back to the objective and refit.
"""
