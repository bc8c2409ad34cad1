"""Mixtures of normals: mean1, sd1, mean2, sd2 and so on, then every weight but the last."""

from functools import partial, reduce
from itertools import permutations

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.models.distributions.distribution import Distribution, Limit, Observations
from regstudio.models.tails import Tails, normal_tails

MOST_COMPONENTS = 6
STARTS = 24
"""The number of starts from which expectation-maximization (EM) is run."""
EM_STEPS = 40
EM_ROWS = 2000
"""The largest number of rows that EM uses. They are chosen at random."""


def normal_mixture(count: int) -> Distribution:
    """Return the mixture of `count` normal distributions."""
    numbers = range(1, count + 1)
    weights = [f"weight{n}" for n in numbers][:-1]
    rest = " - ".join(["1", *weights])
    parts = tuple(
        f"log(({weight})/sd{n}) - log(2*pi)/2 - ((x - mean{n})/sd{n})^2/2"
        for n, weight in zip(numbers, [*weights, rest], strict=True)
    )
    tails = [
        [f"log({weight}) + {tail}" for tail in normal_tails(f"(y - mean{n})/sd{n}")]
        for n, weight in zip(numbers, [*weights, rest], strict=True)
    ]
    return Distribution(
        f"normal_mixture({count})",
        f"Mixture of {count} normals",
        (*(f"{name}{n}" for n in numbers for name in ("mean", "sd")), *weights),
        reduce("logaddexp({}, {})".format, parts),
        _cdf,
        None,
        partial(_guesses, count),
        signed=tuple(f"mean{n}" for n in numbers),
        derived={f"weight{count}": rest},
        limits=lambda data: dict.fromkeys((f"sd{n}" for n in numbers), _sd_limit(data)),
        parts=parts,
        relabeled=_relabeled,
        tails=Tails(*(reduce("logaddexp({}, {})".format, one) for one in zip(*tails, strict=True))),
    )


def _relabeled(guesses: Floats, given: Floats) -> Floats:
    """Return the guesses with their components in many orders.

    The values that are `given` tell the components apart. The weights that are not given share what
    the others leave.
    """
    count = (len(given) + 1) // 3
    shares = guesses[:, 2 * count :]
    set_shares = np.append(given[2 * count :], np.nan)
    shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
    parts = np.dstack([guesses[:, : 2 * count].reshape(-1, count, 2), shares])
    orders = list(permutations(range(count)))
    parts = parts[:, orders[:: len(orders) // 25 + 1]].reshape(-1, count, 3)
    free = parts[..., 2] * np.isnan(set_shares)
    free *= (1 - np.nansum(set_shares)) / free.sum(axis=1, keepdims=True)
    weights = free + np.nan_to_num(set_shares)
    return np.column_stack([parts[..., :2].reshape(len(parts), -1), weights[:, :-1]])


def _cdf(x: Floats, *theta: float) -> Floats:
    count = (len(theta) + 1) // 3
    means, sds = np.reshape(theta[: 2 * count], (count, 2)).T
    weights = [*theta[2 * count :], 1 - sum(theta[2 * count :])]
    return np.asarray(special.ndtr((x[:, None] - means) / sds) @ weights)


def _sd_limit(data: Observations) -> Limit:
    """Return the lower limit of a component's SD: half of the small gaps between the values.

    A component that shrinks onto one value has an infinite likelihood.
    """
    gaps = np.diff(np.unique(data.x))
    return Limit(
        "That component has shrunk onto a single value, and describes no spread. Use fewer.",
        low=float(np.quantile(gaps, 0.05)) / 2 if gaps.size else 0.0,
    )


def _guesses(count: int, data: Observations, random: np.random.Generator) -> list[list[float]]:
    """Run EM from many starts at once. The arrays are [start, component, row]."""
    floor = _sd_limit(data).low
    _, sd = data.moments()
    rows = random.choice(len(data.x), min(len(data.x), EM_ROWS), replace=False)
    x = data.x[rows]
    row_weights = data.weights[rows] / data.weights[rows].sum()
    shares = random.random((STARTS, count, 1))
    shares[0, :, 0] = (np.arange(count) + 0.5) / count
    by_range = np.arange(STARTS)[:, None, None] % 3 == 2  # these find a small, distant cluster
    along_range = x.min() + shares * np.ptp(x)
    at_quantiles = np.sort(x)[(shares * len(x)).astype(int)]
    means = np.where(by_range, along_range, at_quantiles)
    sds = sd * random.uniform(0.15, 1, means.shape)
    weights = np.full(means.shape, 1 / count)
    for _ in range(EM_STEPS):
        logs = np.log(weights / sds) - ((x - means) / sds) ** 2 / 2
        responsibilities = special.softmax(logs, axis=1) * row_weights + 1e-200
        weights = responsibilities.sum(axis=2, keepdims=True)
        means = (responsibilities @ x)[..., None] / weights
        variances = (responsibilities * (x - means) ** 2).sum(axis=2, keepdims=True) / weights
        sds = np.maximum(np.sqrt(variances), floor)
    found = np.take_along_axis(np.dstack([means, sds, weights]), np.argsort(means, axis=1), axis=1)
    return [[*one[:, :2].ravel(), *one[:-1, 2]] for one in found]
