"""The starts that library curves suggest for themselves."""

from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import has_parameters
from regstudio.feedback.progress import Progress
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.search import Search
from regstudio.models.equation import Component
from regstudio.models.predictors.compiled import CompiledExpression
from regstudio.models.predictors.equation import EquationPredictor


def library_guesses(objective: Objective, progress: Progress) -> Floats:
    """Return a few θ in which each library curve has guessed from what the earlier ones left.

    Unless one curve is the whole equation, that is also tried from y above two baselines.
    """
    frame = objective.model.frame
    parameters = objective.parameters
    statement = frame.statement
    components = [
        part for part in statement.components if not any(map(has_parameters, part.arguments))
    ]
    if not components:
        return np.empty((0, len(parameters)))
    baselines = [0.0]
    if [part.tree for part in components] != [statement.expression]:
        baselines += [float(np.quantile(frame.y, 0.1)), float(np.median(frame.y))]

    peaks_first = sorted(components, key=lambda part: part.curve.peak is None)
    guesses = []
    for baseline in baselines:
        values: dict[str, float] = {}
        rest = frame.y - baseline
        for part in peaks_first:
            own, rest = _guess(objective.model, part, rest, progress)
            values |= own
        guessed = [values.get(name, 1.0) for name in parameters.names]
        guesses.append(np.where(parameters.has_start, parameters.start, guessed))
    return np.array(guesses)


def _guess(
    model: Model, part: Component, y: Floats, progress: Progress
) -> tuple[dict[str, float], Floats]:
    """Return one curve's guess at y, and what that leaves of y."""
    frame = model.frame
    scope = frame.scope_for(frame.table)
    x, *others = (numbers(argument, scope)[frame.rows] for argument in part.arguments)
    order = np.argsort(x)
    for column in (x, *others):
        order = order[np.isfinite(column[order])]
    if len(order) < 2:
        return {}, y
    nonlinear = part.curve.guess(x[order], y[order], *(other[order] for other in others))
    guess = {part.name_of(name): value for name, value in nonlinear.items()}

    # The curve guesses only its nonlinear parameters, and a search of it alone solves for the rest.
    compiled = CompiledExpression(part.tree, part.parameters, scope)
    curve = EquationPredictor.of(compiled, scope).take(frame.rows)
    alone = replace(
        model,
        frame=replace(frame, y=y, predictors=(curve,)),
        parameters=ParameterSet.unconstrained(part.parameters),
        penalties=(),
    )
    start = np.array([[guess.get(name, 1.0) for name in part.parameters]])
    (theta,), (value,) = Search(Objective(alone), progress).evaluate(start)
    rest = y - curve.values(theta) if np.isfinite(value) else y
    return dict(zip(part.parameters, theta, strict=True)), rest
