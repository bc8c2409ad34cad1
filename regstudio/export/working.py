"""What one would compute by hand: the normal equations, and each step with its gradient."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.export.sheets import Sheet
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit, positive_among
from regstudio.fitting.likelihood.misfit import LikelihoodMisfit
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.studies.frames import descent_problem

MAX_PARAMETERS = 30
"""The most parameters for which the normal equations are shown."""
MAX_STEPS = 100
"""The number of steps that are listed from the start. The last step is always added."""


def normal_equations(fit: Fit, progress: Progress) -> tuple[Sheet, Sheet, str]:
    """Return XᵀX beside XᵀY, the inverse of XᵀX, and a sentence on its rank.

    For other models the Jacobian at the estimates takes the place of X, and the information that of
    XᵀX.
    """
    names = fit.sample.parameters if fit.columns else fit.problem.misfit.names
    tangent = fit.tangent
    weighted = "W" if fit.sample.weighting else ""
    if len(names) > MAX_PARAMETERS:
        return Sheet(), Sheet(), f"The matrices are shown for up to {MAX_PARAMETERS} parameters."
    if columns := fit.columns:
        title = f"Xᵀ{weighted}X"
        rank = columns.rank
        kept = columns.kept
        root = columns.root
        matrix = _cross_products(fit, progress)
        headers = [*names, f"Xᵀ{weighted}Y"]
    else:
        misfit = fit.problem.misfit
        assert isinstance(misfit, CurveMisfit)
        title = f"Jᵀ{weighted}J" if fit.spec.by_squares else "Information"
        rank = tangent.rank
        kept = tangent.kept
        root = tangent.root
        headers = names
        matrix = _curvature(misfit, fit.problem.of_model(fit.best))
    some = [names[index] for index in kept]
    sentence = f"{title} has rank {rank} of {len(names)}"
    if len(some) < len(names):
        sentence += ", so it has no inverse. This one is for the parameters that are determined"
    if fit.columns and not fit.linear:
        sentence += ". This model has no closed form, so solving these does not give its estimates"
    inverse = _matrix_sheet("Its inverse", some, some, root @ root.T)
    return _matrix_sheet(title, names, headers, matrix), inverse, f"{sentence}."


def steps_sheet(fit: Fit, progress: Progress) -> Sheet:
    """Tabulate the point, the loss and the gradient at each step of a run.

    The table is in the coordinates that descent uses, so that each line leads to the next.
    """
    standardize = fit.spec.standardize and not fit.spec.optimizer.invariant
    problem = descent_problem(fit, standardize)
    redundant = fit.linear.redundant if fit.linear else ()
    pairs = enumerate(zip(problem.names, positive_among(problem), strict=True))
    names = [
        f"log {name}" if is_logged else name
        for index, (name, is_logged) in pairs
        if index not in redundant
    ]
    suffix = " (std.)" if standardize else ""
    header = ["Step", *(name + suffix for name in names), problem.loss_name]
    header += [f"∂/∂{name}" for name in names]
    has_rate = fit.spec.method == "gd"
    if has_rate:
        header.append("α")
    indices = sorted({*range(min(MAX_STEPS, fit.trace.last) + 1), fit.trace.last})
    points = fit.trace.points if problem is fit.problem else None
    lines = []
    for index in indices:
        progress.report("Working")
        point = problem.point_of(fit.path[index]) if points is None else points[index]
        gradient = problem.gradient(point)
        line = [fit.trace.steps[index], *point, fit.trace.losses[index], *gradient]
        if has_rate:
            line.append(_rate(fit, index, gradient))
        lines.append(line)
    shown = [[short(value, 6) for value in line] for line in lines]
    return Sheet([header, *lines], [header, *shown])


def _rate(fit: Fit, index: int, gradient: Floats) -> float:
    """Return the learning rate at a step. An automatic rate is read off the step that was taken."""
    if fit.spec.learning_rate or index == fit.trace.last:
        return fit.spec.learning_rate or np.nan
    steepest = int(np.argmax(np.abs(gradient[: len(fit.problem.misfit.start)])))
    step = fit.trace.points[index] - fit.trace.points[index + 1]
    return float(step[steepest] / gradient[steepest])


def _cross_products(fit: Fit, progress: Progress) -> Floats:
    """Return XᵀWX with XᵀWY as a last column, summed over blocks of rows."""
    sample = fit.sample
    count = len(fit.sample.parameters)
    total = np.zeros((count, count + 1))
    for rows in sample.matrix.blocks():
        progress.report("Working", rows.start / len(sample))
        x = sample.matrix.block(rows).high
        total += (x.T * sample.weights[rows]) @ np.column_stack([x, sample.y[rows]])
    return total


def _curvature(misfit: CurveMisfit, point: Floats) -> Floats:
    """Return the observed information of a likelihood, or JᵀWJ for least squares."""
    theta = misfit.coordinates.parameters(point)
    if isinstance(misfit, LikelihoodMisfit):
        return misfit.mean.curvature(theta, np.full(len(misfit.sample), -1.0), np.eye(len(theta)))
    jacobian = misfit.mean.jacobian(theta)
    return (jacobian.T * misfit.sample.weights) @ jacobian


def _matrix_sheet(title: str, rows: list[str], columns: list[str], matrix: Floats) -> Sheet:
    header = [title, *columns]
    lines = list(zip(rows, matrix.tolist(), strict=True))
    shown = [[name, *(short(value, 7) for value in line)] for name, line in lines]
    return Sheet([header, *([name, *line] for name, line in lines)], [header, *shown])
