"""What the guesses share: candidates on the data's own scales, and a choice among them."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import best_coefficients
from regstudio.models.curves.curve import Guess

Values = Mapping[str, float]
Columns = Callable[..., Sequence[Floats | float]]
"""A function from x and the nonlinear parameters to the columns that the linear ones multiply."""

MOST_POINTS = 120
_ROUNDS = 4


def quiet(guess: Guess) -> Guess:
    """Wrap a guess so that it never warns, though on odd data it may be poor or not finite."""

    @wraps(guess)
    @quietly
    def quieted(*columns: Floats) -> Values:
        if not len(columns[0]):
            columns = (np.zeros(1),) * len(columns)
        return {name: float(value) for name, value in guess(*columns).items()}

    return quieted


def nothing_to_guess(x: Floats, y: Floats) -> Values:
    """Return no values, for a curve that needs no guess."""
    return {}


def best(x: Floats, y: Floats, columns: Columns, **candidates: Floats) -> dict[str, float]:
    """Return the values, among the `candidates` or between them, at which `columns` fit y best."""
    x, y = averaged(x, y)
    return best_on_every_point(x, y, columns, **candidates)


def best_on_every_point(
    x: Floats, y: Floats, columns: Columns, **candidates: Floats
) -> dict[str, float]:
    """Search ever finer grids of the `candidates` for the best fit to the points themselves."""
    axes = [np.unique(values) for values in candidates.values()]
    for _ in range(_ROUNDS):
        grids = [grid.reshape(-1, 1) for grid in np.meshgrid(*axes, indexing="ij")]
        winner = np.argmin(residual_squares(columns(x, *grids), y))
        places = np.unravel_index(winner, [len(axis) for axis in axes])
        axes = [_around(axis, int(place)) for axis, place in zip(axes, places, strict=True)]
    return {name: float(grid[winner, 0]) for name, grid in zip(candidates, grids, strict=True)}


def _around(axis: Floats, place: int) -> Floats:
    """Return a finer axis, from one neighbor of `place` to the other."""
    near = axis[max(place - 1, 0) : place + 2]
    return np.unique(np.concatenate([near, (near[1:] + near[:-1]) / 2]))


def coefficients(columns: Sequence[Floats | float], y: Floats) -> Floats:
    """Return the least-squares coefficients of one candidate's columns."""
    return best_coefficients(_as_matrix(columns, y), y)


def residual_squares(columns: Sequence[Floats | float], y: Floats) -> Floats:
    """Return a multiple of the RSS of each candidate, which is a row of the columns."""
    y = y / (np.max(np.abs(y)) or 1.0)
    matrix = _as_matrix(columns, y)
    fitted = (best_coefficients(matrix, y)[..., None, :] @ matrix)[..., 0, :]
    return np.asarray(np.nan_to_num(((y - fitted) ** 2).sum(axis=-1), nan=np.inf))


def _as_matrix(columns: Sequence[Floats | float], y: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(*columns, y)[:-1], axis=-2, dtype=float)


def averaged(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Reduce the data to at most `MOST_POINTS` points, each the mean of a run of neighbors."""
    if len(x) <= MOST_POINTS:
        return x, y
    edges = np.linspace(0, len(x), MOST_POINTS + 1).astype(int)
    starts = edges[:-1]
    counts = np.diff(edges)
    return np.add.reduceat(x, starts) / counts, np.add.reduceat(y, starts) / counts


def thinned(*columns: Floats) -> list[Floats]:
    """Keep at most `MOST_POINTS` rows, for columns whose neighbors cannot be averaged."""
    if len(columns[0]) <= MOST_POINTS:
        return list(columns)
    # An even stride could keep in step with the design, and meet only one level of a column.
    rows = np.sort(np.random.default_rng(0).choice(len(columns[0]), MOST_POINTS, replace=False))
    return [column[rows] for column in columns]


def span(x: Floats) -> float:
    """Return the range of a sorted x, or 1 if it is constant."""
    return float(x[-1] - x[0]) or 1.0


def geometric(low: float, high: float, count: int) -> Floats:
    """Return a geometric sequence from `low` to `high`. Unlike `np.geomspace`, it never raises."""
    return np.exp(np.linspace(np.log(low), np.log(high), count))


def either_sign(values: Floats) -> Floats:
    """Return the values, followed by their negatives."""
    return np.concatenate([values, -values])


def positions(x: Floats, count: int = 25) -> Floats:
    """Return places along x, half of them evenly spread and half where the points are."""
    shares = np.linspace(0, 1, count // 2 + 2)
    return np.concatenate([x[0] + shares * span(x), np.quantile(x, (shares[1:] + shares[:-1]) / 2)])


def lengths(x: Floats, count: int = 25) -> Floats:
    """Return distances that x can resolve, from its closest spacing to a few times its span."""
    gaps = np.diff(np.unique(x))
    closest = np.quantile(gaps, 0.1) if len(gaps) else 1.0
    return geometric(closest / 2, 4 * span(x), count)


def rates(x: Floats) -> Floats:
    """Return rates, from one that hardly acts over all of x to one that is spent in a step."""
    return geometric(0.03 / span(x), 1 / lengths(x)[0], 25)


def doses(x: Floats, count: int = 30) -> Floats:
    """Return distances from zero, reaching a little past those of x at both ends."""
    sizes = np.abs(x[x != 0]) if x.any() else np.ones(1)
    return geometric(sizes.min() / 3, sizes.max() * 3, count)


def logarithms(x: Floats) -> Floats:
    """Return the logarithms of the positive values of a sorted x, or one 0 if there are none."""
    return np.log(x[x > 0]) if x[-1] > 0 else np.zeros(1)


def direction(y: Floats) -> float:
    """Return 1 if y mostly rises, and -1 if it mostly falls."""
    ranks = np.linspace(-1, 1, len(y))
    return -1.0 if ranks @ (y - y.mean()) < 0 else 1.0
