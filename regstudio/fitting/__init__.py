"""From a table and a request to a finished fit.

    Table, FitSpec ─resolve→ Model → Objective ─optimizer→ Trace → Fit → FitResult

`analysis.analyze` does all of that, and is the way in.
"""
