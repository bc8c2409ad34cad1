"""What one would compute by hand: the normal equations, and each step with its gradient."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.export.sheets import Sheet
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.resolve.model import derivable_names
from regstudio.studies.axes import coordinate_labels, descent_loss

MAX_PARAMETERS = 30
"""The most parameters for which the normal equations are shown."""
MAX_STEPS = 100
"""The number of steps that are listed from the start. The last step is always added."""


def normal_equations(fit: Fit, progress: Progress) -> tuple[Sheet, Sheet, str]:
    """Return XᵀX beside XᵀY, the inverse of XᵀX, and a sentence on its rank.

    For other models the Jacobian at the estimates takes the place of X, and the information that of
    XᵀX.
    """
    names = (
        fit.frame.coefficient_names if fit.factorization else derivable_names(fit.frame, fit.spec)
    )
    linearization = fit.linearization
    weighted = "W" if fit.frame.weighting else ""
    if len(names) > MAX_PARAMETERS:
        return Sheet(), Sheet(), f"The matrices are shown for up to {MAX_PARAMETERS} parameters."
    if columns := fit.factorization:
        title = f"Xᵀ{weighted}X"
        rank = columns.rank
        kept = columns.estimable
        root = columns.root
        matrix = _cross_products(fit, progress)
        headers = [*names, f"Xᵀ{weighted}Y"]
    else:
        title = f"Jᵀ{weighted}J" if fit.model.by_squares else "Information"
        rank = linearization.rank
        kept = linearization.estimable
        root = linearization.root
        headers = names
        matrix = _curvature(fit)
    some = [names[index] for index in kept]
    sentence = f"{title} has rank {rank} of {len(names)}"
    if len(some) < len(names):
        sentence += ", so it has no inverse. This one is for the parameters that are determined"
    if fit.factorization and not fit.closed_form:
        sentence += ". This model has no closed form, so solving these does not give its estimates"
    inverse = _matrix_sheet("Its inverse", some, some, root @ root.T)
    return _matrix_sheet(title, names, headers, matrix), inverse, f"{sentence}."


def steps_sheet(fit: Fit, progress: Progress) -> Sheet:
    """Tabulate the point, the loss and the gradient at each step of a run.

    The table is in the coordinates that descent uses, so that each line leads to the next.
    """
    standardize = fit.spec.standardize and not fit.model.optimizer.invariant
    loss = descent_loss(fit, standardize)
    redundant = fit.factorization.redundant if fit.factorization else ()
    labels = coordinate_labels(fit)
    shown = [index for index in range(len(labels)) if index not in redundant]
    names = [labels[index] for index in shown]
    suffix = " (std.)" if standardize else ""
    header = ["Step", *(name + suffix for name in names), loss.name]
    header += [f"∂/∂{name}" for name in names]
    has_rate = fit.spec.method == "gd"
    if has_rate:
        header.append("α")
    indices = sorted({*range(min(MAX_STEPS, fit.trace.last) + 1), fit.trace.last})
    points = fit.trace.points if loss is fit.loss else None
    lines = []
    for index in indices:
        progress.report("Working")
        point = loss.point_of(fit.path[index]) if points is None else points[index]
        gradient = loss.gradient(point)
        line = [fit.trace.steps[index], *point[shown], fit.trace.losses[index], *gradient[shown]]
        if has_rate:
            line.append(_rate(fit, index, gradient))
        lines.append(line)
    texts = [[short(value, 6) for value in line] for line in lines]
    return Sheet([header, *lines], [header, *texts])


def _rate(fit: Fit, index: int, gradient: Floats) -> float:
    """Return the learning rate at a step. An automatic rate is read off the step that was taken."""
    rate = fit.spec.rate_after(int(fit.trace.steps[index]))
    if rate or index == fit.trace.last:
        return rate or np.nan
    steepest = int(np.argmax(np.abs(gradient * fit.parameters.in_objective)))
    step = fit.trace.points[index] - fit.trace.points[index + 1]
    return float(step[steepest] / gradient[steepest])


def _cross_products(fit: Fit, progress: Progress) -> Floats:
    """Return XᵀWX with XᵀWY as a last column, summed over blocks of rows."""
    frame = fit.frame
    count = len(fit.frame.coefficient_names)
    total = np.zeros((count, count + 1))
    for rows in frame.matrix.blocks():
        progress.report("Working", rows.start / len(frame))
        x = frame.matrix.block(rows).high
        total += (x.T * frame.weights[rows]) @ np.column_stack([x, frame.y[rows]])
    return total


def _curvature(fit: Fit) -> Floats:
    """Return the observed information of a likelihood, or JᵀWJ for least squares."""
    basis = np.eye(len(fit.parameters))[:, fit.parameters.in_objective]
    return fit.objective.terms.evaluate(fit.best_theta).curvature(basis) / 2


def _matrix_sheet(title: str, rows: list[str], columns: list[str], matrix: Floats) -> Sheet:
    header = [title, *columns]
    lines = list(zip(rows, matrix.tolist(), strict=True))
    shown = [[name, *(short(value, 7) for value in line)] for name, line in lines]
    return Sheet([header, *([name, *line] for name, line in lines)], [header, *shown])
