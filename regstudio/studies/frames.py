"""The units that a surface is drawn in: the user's own, or the ones that descent walks in."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit, positive_among, problem_for
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.fitting.linear.misfit import LinearMisfit
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.problem import Problem

THINNEST_VALLEY = 2e-3
"""1 − ρ² of two estimates, below which their valley is narrower than a few pixels."""


@dataclass(frozen=True, eq=False)
class Frame:
    """θ = matrix·z. An axis shows an entry of z, or its logarithm over a unit that is not NaN."""

    labels: list[str]
    matrix: Floats
    log_units: Floats

    def linear(self, theta: Floats) -> Floats:
        """z, for one set of parameters or for rows of them."""
        return np.asarray(np.nan_to_num(theta) @ np.linalg.inv(self.matrix).T)

    def shown(self, index: int, z: Floats) -> Floats:
        return z if np.isnan(unit := self.log_units[index]) else np.log(z) / unit

    def unshown(self, index: int, values: Floats) -> Floats:
        return values if np.isnan(unit := self.log_units[index]) else np.exp(values * unit)


def own_frame(fit: Fit, indices: list[int]) -> Frame:
    """With X far from zero, as years are, the height at the middle replaces the intercept."""
    names, columns = list(fit.problem.names), fit.columns
    matrix = np.eye(len(names))
    if columns and fit.sample.formula.intercept and 0 in indices and _is_hairline(fit, indices):
        matrix[0, columns.kept[1:]] = -columns.basis.centering.mean[columns.kept[1:]]
        along = continuous_predictors(fit)
        names[0] = f"Fit at mean {listed(along)}" if len(along) == 1 else "Mean fit"
    return Frame(names, matrix, np.full(len(names), np.nan))


def standardized_frame(fit: Fit) -> Frame:
    problem = descent_problem(fit, standardize=True)
    misfit, logs, matrix = problem.misfit, positive_among(problem), np.eye(len(problem.names))
    if isinstance(misfit, LinearMisfit):
        matrix[np.ix_(misfit.solved.kept, misfit.solved.kept)] = misfit.unscale
    elif isinstance(misfit, CurveMisfit):
        matrix[: len(misfit.names), : len(misfit.names)] = misfit.coordinates.unscale
    units = np.where(logs, np.diag(matrix), np.nan)
    matrix[logs, logs] = 1
    labels = [
        f"{'log ' * bool(log)}{name} (std.)" for name, log in zip(problem.names, logs, strict=True)
    ]
    return Frame(labels, matrix, units)


def descent_problem(fit: Fit, standardize: bool) -> Problem:
    """The problem as gradient descent would see it, from the same start."""
    if not fit.spec.optimizer.invariant and fit.spec.standardize == standardize:
        return fit.problem
    spec = fit.spec.run_by("gd", standardize=standardize, start=fit.start_at(fit.path[0]))
    return problem_for(fit.sample, spec, Progress())


def _is_hairline(fit: Fit, indices: list[int]) -> bool:
    rows = fit.tangent.root[np.isin(fit.tangent.kept, indices)]
    if len(rows) < 2 or not (fit.linear or fit.converged):
        return False
    one, other = rows / np.hypot.reduce(rows, axis=1)[:, None]
    return bool(1 - (one @ other) ** 2 < THINNEST_VALLEY)
