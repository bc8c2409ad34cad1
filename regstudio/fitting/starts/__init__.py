"""Where a run begins, when the user gives no start.

Candidates come from whatever the model offers: a flat fit for terms, a distribution's own guesses,
or a random search over an equation. Each is refined on a few thousand rows, and the best wins.
A minimum that fits about as well is reported as its rival.

For an equation, `rounds` directs the search. It takes random parameters from `draws`, and repairs
from `waves` and `summands`. `origin` lets all that run with X counted from its first value.
"""
