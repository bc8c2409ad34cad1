"""First guesses at a spread's parameters, for any expression and in any units.

Each parameter is tried at the sizes that the data themselves suggest: that of the noise, and that
over, or in place of, each thing that the spread follows. The best few combinations are returned.
"""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.models.distributions.distribution import Observations
from regstudio.models.spread import Spread

MAX_ROWS = 300
MAX_TRIALS = 3000
GUESSES = 2

PURE_NUMBERS = (0.0, 0.5, 1.0, 2.0, -1.0)
"""The values for a parameter that has no units, such as an exponent."""


@quietly
def guess_spread(spread: Spread, data: Observations, mean: Floats, given: Floats) -> Floats:
    """Return a few guesses as `[guess, parameter]`, the likeliest first, for a rough fit.

    `given` holds the values that the user gave, and NaN for the rest.
    """
    rows = slice(None, None, len(mean) // MAX_ROWS + 1)
    errors = ((data.x - mean) * np.sqrt(data.weights))[rows]
    mean = mean[rows]
    spread = spread.take(rows)

    scale = spread.parameters.index(spread.scale) if spread.scale else None
    if scale is not None and not np.isnan(given[scale]):
        scale = None
    sizes = _sizes(spread, errors, mean)
    choices = []
    for place, name in enumerate(spread.parameters):
        if not np.isnan(given[place]):
            choices.append(given[place : place + 1])
        elif place == scale:
            choices.append(np.ones(1))
        else:  # at 0, one that is squared would have no slope to leave by
            choices.append(sizes[sizes > 0] if name in spread.unsigned else sizes)
    trials = _combinations(choices)

    sds = spread.values(mean, trials)
    if scale is not None:
        best = np.sqrt(np.mean((errors / sds) ** 2, axis=1))
        trials[:, scale] = np.where((best > 0) & np.isfinite(best), best, 1.0)
        sds = sds * trials[:, scale, None]
    losses = (np.log(sds) + (errors / sds) ** 2 / 2).sum(axis=1)
    order = np.argsort(np.where(np.isfinite(losses), losses, np.inf), kind="stable")
    return trials[order[:GUESSES]]


def _sizes(spread: Spread, errors: Floats, mean: Floats) -> Floats:
    """Return the values at which a parameter is tried."""
    noise = float(np.sqrt(np.mean(errors**2))) or 1.0
    followed = [*spread.function.inputs, *([mean] if spread.follows_the_fit else [])]
    sizes = [*PURE_NUMBERS, np.log(noise), noise, noise / 5, noise / 30, noise**2, noise**2 / 25]
    for values in followed:
        size = np.sqrt(np.mean(values**2))
        ratio = noise / size
        sizes += [ratio, ratio / 5, ratio**2, ratio**2 / 25, noise * ratio, ratio / size]
        sizes += [1 / size, -1 / size, size, size / 10]
    found = np.array(list(dict.fromkeys(sizes)), np.float64)
    return found[np.isfinite(found)]


def _combinations(choices: list[Floats]) -> Floats:
    """Return every way to take one value from each, or a random few if those are too many."""
    if np.prod([float(len(values)) for values in choices]) <= MAX_TRIALS:
        return np.stack(np.meshgrid(*choices, indexing="ij"), axis=-1).reshape(-1, len(choices))
    random = np.random.default_rng(0)
    trials = np.column_stack([random.choice(values, MAX_TRIALS) for values in choices])
    # Parameters that play like parts, such as an SD for each level, are of one size.
    alike = [
        [one[min(place, len(one) - 1)] for one in choices]
        for place in range(max(map(len, choices)))
    ]
    return np.vstack([alike, trials])
