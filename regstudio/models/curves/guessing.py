"""What the guesses share: candidates on the data's own scales, and a choice among them."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps

import numpy as np

from regstudio.data.table import Floats
from regstudio.models.curves.curve import Guess

Values = Mapping[str, float]
Columns = Callable[..., Sequence[Floats | float]]
"""From x and the nonlinear parameters, the shapes that the linear parameters multiply."""

_MOST_POINTS = 120


def quiet(guess: Guess) -> Guess:
    """On odd data a guess may come out poor or not finite, but it does not warn."""

    @wraps(guess)
    def quieted(x: Floats, y: Floats) -> Values:
        with np.errstate(all="ignore"):
            return {name: float(value) for name, value in guess(x, y).items()}

    return quieted


def nothing_to_guess(x: Floats, y: Floats) -> Values:
    return {}


def best(x: Floats, y: Floats, columns: Columns, **candidates: Floats) -> dict[str, float]:
    """The combination of `candidates` whose `columns` fit y best by linear least squares."""
    grids = [grid.reshape(-1, 1) for grid in np.meshgrid(*candidates.values())]
    x, y = averaged(x, y, _MOST_POINTS)
    winner = np.argmin(misfits(columns(x, *grids), y))
    return {name: float(grid[winner, 0]) for name, grid in zip(candidates, grids, strict=True)}


def misfits(columns: Sequence[Floats | float], y: Floats) -> Floats:
    """The residual sum of squares of each candidate, which is a row of the columns."""
    residual = y / (np.max(np.abs(y)) or 1.0)
    basis: list[Floats] = []
    for column in columns:
        shape = _unit(column * np.ones_like(y))
        for earlier in basis:
            shape = _without(shape, earlier)
        is_redundant = np.linalg.norm(shape, axis=-1, keepdims=True) < 1e-9
        basis.append(np.where(is_redundant, 0.0, _unit(shape)))
        residual = _without(residual, basis[-1])
    return np.nan_to_num(np.vecdot(residual, residual), nan=np.inf)


def _unit(rows: Floats) -> Floats:
    unit: Floats = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
    return unit


def _without(rows: Floats, unit: Floats) -> Floats:
    rest: Floats = rows - unit * np.vecdot(rows, unit)[..., None]
    return rest


def averaged(x: Floats, y: Floats, most: int) -> tuple[Floats, Floats]:
    """At most `most` points, each the mean of a run of neighbors."""
    if len(x) <= most:
        return x, y
    edges = np.linspace(0, len(x), most + 1).astype(int)
    starts, counts = edges[:-1], np.diff(edges)
    return np.add.reduceat(x, starts) / counts, np.add.reduceat(y, starts) / counts


def span(x: Floats) -> float:
    return float(x[-1] - x[0]) or 1.0


def geometric(low: float, high: float, count: int) -> Floats:
    """Unlike `np.geomspace`, this never raises."""
    return np.exp(np.linspace(np.log(low), np.log(high), count))


def either_sign(values: Floats) -> Floats:
    return np.concatenate([values, -values])


def positions(x: Floats, count: int = 25) -> Floats:
    """Places along x, half of them evenly spread and half where the points are."""
    shares = np.linspace(0, 1, count // 2 + 2)
    return np.concatenate([x[0] + shares * span(x), np.quantile(x, (shares[1:] + shares[:-1]) / 2)])


def lengths(x: Floats, count: int = 25) -> Floats:
    """Distances that x can resolve, from its closest spacing to a few times its span."""
    gaps = np.diff(np.unique(x))
    closest = np.quantile(gaps, 0.1) if len(gaps) else 1.0
    return geometric(closest / 2, 4 * span(x), count)


def doses(x: Floats, count: int = 30) -> Floats:
    """Distances from zero, reaching a little past those of x at both ends."""
    sizes = np.abs(x[x != 0]) if x.any() else np.ones(1)
    return geometric(sizes.min() / 3, sizes.max() * 3, count)
