"""Gradient descent: θ ← θ − α∇. Under a lasso, each step then shrinks θ toward 0."""

from regstudio.optimizers.differentiable import Differentiable, Vector
from regstudio.optimizers.line_search import backtrack
from regstudio.optimizers.step import Settings, Step, Steps, moved, proximal, step_to


def gradient_descent(objective: Differentiable, start: Step, settings: Settings) -> Steps:
    """Return the steps of descent at the given rate, or with backtracking if none is given."""
    if settings.learning_rate is None:
        return _with_backtracking(objective, start)
    return _at_constant_rate(objective, start, settings.learning_rate)


def descent(objective: Differentiable, point: Vector, rate: Vector | float) -> Vector:
    """Return the move of one step from a point."""
    return proximal(objective, point, -rate * objective.gradient(point), rate)


def _at_constant_rate(objective: Differentiable, step: Step, rate: float) -> Steps:
    """Yield the textbook's updates, with no safeguard: a rate that is too high diverges."""
    while True:
        new = step_to(objective, step.point + descent(objective, step.point, rate))
        if not moved(new, step):
            return
        step = new
        yield step


def _with_backtracking(objective: Differentiable, start: Step) -> Steps:
    step: Step | None = start
    while step:
        move = descent(objective, step.point, objective.modest_rate(step.point))
        if step := backtrack(objective, step, move):
            yield step
