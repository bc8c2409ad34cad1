"""The starts that library curves suggest for themselves."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import parameters_in
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.nonlinear.search import Search
from regstudio.fitting.sample import Sample
from regstudio.models.equation import Component
from regstudio.models.mean import Compiled, EquationRows


def library_guesses(
    sample: Sample, mean: EquationRows, held: Constraints, progress: Progress
) -> Floats:
    """Each curve in turn guesses from what the earlier ones left. With several, that is tried
    both from y itself and from y above its lowest level, as for peaks on a baseline."""
    components = [part for part in sample.equation.components if not parameters_in(part.argument)]
    levels = [0.0, float(np.quantile(sample.y, 0.1)), float(np.median(sample.y))]
    is_whole = [part.tree for part in components] == [sample.equation.tree]
    guesses = []
    for level in levels[: 1 if is_whole else 3] if components else ():
        values: dict[str, float] = {}
        rest = sample.y - level
        for part in sorted(components, key=lambda part: part.curve.peak is None):
            rest = _peel(sample, part, rest, values, progress)
        guessed = [values.get(name, 1.0) for name in mean.names]
        guesses.append(np.where(np.isnan(held.start), guessed, held.start))
    return np.array(guesses).reshape(-1, len(mean.names))


def _peel(
    sample: Sample, part: Component, y: Floats, values: dict[str, float], progress: Progress
) -> Floats:
    """Adds the curve's guess to `values`, and returns what it leaves of y."""
    scope = sample.scope_for(sample.table)
    x = numbers(part.argument, scope)[sample.rows]
    order = np.argsort(x)
    order = order[np.isfinite(x[order])]
    if len(order) < 2:
        return y
    guess = {
        part.name_of(name): value for name, value in part.curve.guess(x[order], y[order]).items()
    }
    alone = EquationRows.of(Compiled(part.tree, part.parameters, scope), scope).take(sample.rows)
    free = np.full(len(part.parameters), np.nan)
    search = Search(
        alone,
        y,
        sample.weights,
        Constraints(np.full_like(free, -np.inf), np.full_like(free, np.inf), free),
        progress,
    )
    (theta,), (rss,) = search.completed(np.array([[guess.get(n, 1.0) for n in part.parameters]]))
    values |= dict(zip(part.parameters, theta, strict=True))
    return y - alone.values(theta) if np.isfinite(rss) else y
