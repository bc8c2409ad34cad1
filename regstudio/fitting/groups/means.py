"""The mean of the groups' estimates, for groups that repeat one experiment.

Each group is one observation, so the interval takes in how the groups differ. That of one fit to
all their rows does not, and is far too short.
"""

from typing import NamedTuple

import numpy as np

from regstudio.compute.quiet import quietly
from regstudio.fitting.screening import Screening
from regstudio.fitting.uncertainty.covariance import critical_value


class GroupMean(NamedTuple):
    """The mean of one quantity over the groups that have an estimate of it, with a t interval."""

    name: str
    mean: float
    ci_low: float
    ci_high: float
    is_geometric: bool
    groups: int
    left_out: list[str]
    """The levels of the groups that have no estimate."""


@quietly
def mean_of(screening: Screening, quantity: int, level: float) -> GroupMean | None:
    """Return a quantity's mean, or None unless at least two groups estimate it for themselves."""
    about = screening.quantities[quantity]
    _, errors, *_ = screening.numbers[:, quantity].T
    values = screening.reported[:, quantity, 0]
    counts = np.isfinite(values)
    values = values[counts]
    if not about.is_own or len(values) < 2 or not (np.ptp(values) or np.isfinite(errors).any()):
        return None
    is_geometric = about.is_positive and bool((values > 0).all())
    if is_geometric:
        values = np.log(values)
    error = values.std(ddof=1) / np.sqrt(len(values))
    reach = float(critical_value(len(values) - 1, level)) * error
    numbers = values.mean() + np.array([0, -reach, reach])
    mean, low, high = (np.exp(numbers) if is_geometric else numbers).tolist()
    left_out = [screening.levels[place] for place in np.flatnonzero(~counts)]
    return GroupMean(about.name, mean, low, high, is_geometric, len(values), left_out)
