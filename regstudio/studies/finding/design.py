"""Where a new measurement would best tell a ranking's rivals apart."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.digits import short
from regstudio.feedback.wording import listed
from regstudio.studies.finding.behavior import MARGIN
from regstudio.studies.finding.problem import SearchProblem
from regstudio.studies.finding.ranking import Ranking

GRID_POINTS = {1: 201, 2: 31, 3: 13}
"""The points along each predictor, by the number of predictors."""
WORTH_GOING_BEYOND = 1.5
"""A place beyond the rows is named too if the candidates differ so many times more there."""


@dataclass(frozen=True)
class Measurement:
    """A place to measure."""

    place: tuple[float, ...]
    """The value of each predictor."""
    separation: float
    """How far two rivals typically are apart there, in SDs of the noise."""
    is_beyond: bool
    """Whether the place is outside the range of the rows."""


def is_over_decades(x: Floats) -> bool:
    """Say whether some values are spread evenly on a log axis rather than on a plain one.

    Some may be 0, as a control dose is.
    """
    above = x[x > 0]
    if x.min() < 0 or not above.size:
        return False
    return bool(above.max() > 50 * above.min() and np.median(above) < 0.12 * above.max())


def grid_along(x: Floats, count: int) -> Floats:
    """Return rising values over the range of x and a little beyond, but not across 0."""
    low = float(x.min())
    high = float(x.max())
    if is_over_decades(x):
        least = float(x[x > 0].min())
        factor = min((high / least) ** MARGIN, 2.0)
        grid = np.geomspace(least / factor, high * factor, count)
    else:
        reach = MARGIN * (high - low)
        first = max(low - reach, low / 2) if low >= 0 else low - reach
        last = min(high + reach, high / 2) if high <= 0 else high + reach
        grid = np.linspace(first, last, count)
    return np.union1d(grid, [low, high])


@quietly
def best_measurements(ranking: Ranking) -> list[Measurement]:
    """Return the best place within the rows' range, and one beyond it if that is much better.

    The best is where pairs of rivals, weighted by their evidence, differ most against the noise.
    There is none if the best candidate has no rival.
    """
    rivals = ranking.rivals
    if len(rivals) < 2 or not ranking.has_relation:
        return []
    problem = ranking.problem
    axes = [grid_along(x, GRID_POINTS[len(problem.inputs)]) for x in problem.thinned.inputs]
    points = np.array([grid.ravel() for grid in np.meshgrid(*axes)])
    predictions = np.array([one.values_at(*points) for one in rivals])
    first, second = np.triu_indices(len(rivals), 1)
    squares = (predictions[first] - predictions[second]) ** 2 / _noise_variance(ranking, points)
    shares = np.take(ranking.weights, first) * np.take(ranking.weights, second)
    # The mean is of logs, so that one unlikely rival does not decide by being far off somewhere.
    separations = np.sqrt(np.expm1(np.average(np.log1p(squares), axis=0, weights=shares)))
    separations[~np.isfinite(separations)] = 0
    ends = np.array([(x.min(), x.max()) for x in problem.thinned.inputs])
    is_beyond = ((points < ends[:, :1]) | (points > ends[:, 1:])).any(axis=0)
    found: list[Measurement] = []
    for side in (False, True):
        there = separations * (is_beyond == side)
        place = tuple(points[:, there.argmax()].tolist())
        if there.max() > (WORTH_GOING_BEYOND * found[0].separation if found else 0):
            found.append(Measurement(place, float(there.max()), side))
    return found


def _noise_variance(ranking: Ranking, points: Floats) -> Floats:
    """Return the variance of a new measurement at each point, with its nearest row's weight."""
    problem = ranking.problem
    rows = problem.thinned
    best = ranking.candidates[0]
    scale = max(best.rss, problem.rounding) / (len(problem) - best.parameters)
    pairs = zip(points, rows.inputs, strict=True)
    distances = sum(((new[:, None] - x) / np.ptp(x)) ** 2 for new, x in pairs)
    weights = rows.weights[np.argmin(distances, axis=1)]
    return np.asarray((1.0 if problem.known_sigmas else scale) / weights)


def place_text(problem: SearchProblem, measurement: Measurement) -> str:
    """Write a place as "dose = 12 and time = 3"."""
    parts = []
    for name, x, value in zip(problem.predictors, problem.inputs, measurement.place, strict=True):
        column = problem.table.by_name[name]
        if column.timescale:
            text = column.show(float(cells_of(problem, name, np.array(value))))
        else:
            text = short(value, 3 + max(int(np.log10(abs(value) / np.ptp(x) + 1)), 0))
        parts.append(f"{name} = {text}")
    return listed(parts)


def cells_of(problem: SearchProblem, name: str, values: Floats) -> Floats:
    """Convert values of a predictor to the table's own, which for dates are seconds."""
    timescale = problem.table.by_name[name].timescale
    return timescale.seconds(values) if timescale else values
