"""Each step of a run with its gradient, as one would compute it by hand."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.export.sheets import Sheet
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.studies.axes import coordinate_labels, descent_loss

MAX_STEPS = 100
"""The number of steps that are listed from the start. The last step is always added."""


def steps_sheet(fit: Fit, progress: Progress) -> Sheet:
    """Tabulate the point, the loss and the gradient at each step of a run.

    The table is in the coordinates that descent uses, so that each line leads to the next.
    """
    standardize = fit.spec.standardize and not fit.model.optimizer.invariant
    loss = descent_loss(fit, standardize)
    redundant = fit.objective.redundant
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
        gradient = loss.steepest(point)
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
    before, after = fit.trace.points[index : index + 2]
    is_whole = fit.parameters.in_objective.copy()
    if fit.model.l1_ratio:  # a lasso cuts short a step that reaches 0
        is_whole &= (before * after >= 0) & (after != 0)
    steepest = int(np.argmax(np.abs(gradient * is_whole)))
    step = before - after
    return float(step[steepest] / gradient[steepest])
