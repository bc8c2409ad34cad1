"""The units that a surface is drawn in: the user's own, or the ones that descent walks in."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import lazy
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.resolve.model import model_of
from regstudio.fitting.solving.prepare import prepare
from regstudio.fitting.solving.scaling import standardizing
from regstudio.models.design_matrix import INTERCEPT

THINNEST_VALLEY = 2e-3
"""1 − ρ² of two estimates, below which their valley is narrower than a few pixels."""


@dataclass(frozen=True, eq=False)
class SurfaceAxes:
    """θ = matrix·z. An axis shows an entry of z, or its logarithm over a unit that is not NaN."""

    names: list[str]
    """What each entry is, in the fewest words."""
    labels: list[str]
    """What an axis says of each entry."""
    matrix: Floats
    log_units: Floats

    @lazy
    def inverse(self) -> Floats:
        """The matrix that gives z from θ."""
        return np.asarray(np.linalg.inv(self.matrix))

    def linear(self, theta: Floats) -> Floats:
        """Return z, for one θ or for a stack."""
        return np.asarray(np.nan_to_num(theta) @ self.inverse.T)

    def shown(self, index: int, z: Floats) -> Floats:
        """Turn values of one entry of z into places along its axis."""
        unit = self.log_units[index]
        return z if np.isnan(unit) else np.log(z) / unit

    def unshown(self, index: int, values: Floats) -> Floats:
        """Turn places along an axis into values of its entry of z."""
        unit = self.log_units[index]
        return values if np.isnan(unit) else np.exp(values * unit)


def own_axes(fit: Fit, indices: list[int]) -> SurfaceAxes:
    """Return the parameters in the user's units, for a surface over those at `indices`.

    With X far from zero, as years are, the height at the middle of X replaces the intercept.
    """
    names = list(fit.parameters.names)
    labels = parameter_labels(fit)
    matrix = np.eye(len(labels))
    factorization = fit.factorization
    has_one_intercept = fit.frame.has_intercept and not fit.frame.scored_classes
    if factorization and has_one_intercept and 0 in indices and _is_hairline(fit, indices):
        slopes = factorization.estimable[1:]
        matrix[0, slopes] = -factorization.basis.centering.mean[slopes]
        along = continuous_predictors(fit)
        labels[0] = f"Fit at mean {listed(along)}" if len(along) == 1 else "Mean fit"
        names[0] = labels[0]
    return SurfaceAxes(names, labels, matrix, np.full(len(labels), np.nan))


def descent_axes(fit: Fit, standardize: bool) -> SurfaceAxes:
    """Return the coordinates that gradient descent walks in, standardized or not."""
    coordinates = descent_loss(fit, standardize).objective.coordinates
    logs = coordinates.parameters.positive
    matrix = coordinates.unscale.copy()
    steps = np.diag(coordinates.unscale)
    units = np.where(logs, steps, np.nan)
    matrix[logs, logs] = 1
    names = coordinate_labels(fit)
    labels = np.where(logs, names, parameter_labels(fit)).tolist()
    if standardize:
        names = [f"{name} (std.)" for name in names]
        labels = [_standardized_label(fit, n, label, steps[n]) for n, label in enumerate(labels)]
    return SurfaceAxes(names, labels, matrix, units)


def standard_units(fit: Fit) -> Floats:
    """Return, for a fit of terms, what one standardized unit of each coefficient is in its own."""
    return np.diag(standardizing(fit.frame, fit.parameters))


def parameter_labels(fit: Fit) -> list[str]:
    """Name each parameter for an axis, on which a term's name alone would mean its column."""
    is_term = fit.parameters.is_coefficient & fit.frame.has_terms
    return [
        f"{name} coefficient" if is_term[index] and name != INTERCEPT else name
        for index, name in enumerate(fit.parameters.names)
    ]


def _standardized_label(fit: Fit, index: int, label: str, unit: float) -> str:
    """Say what a standardized coordinate is. For an equation, that is a multiple of a parameter."""
    if fit.frame.has_terms and fit.parameters.is_coefficient[index]:
        return f"{label}, standardized"
    if unit == 1:
        return label
    if " " in label:
        label = f"({label})"
    return f"{label} / {short(unit, 4)}" if unit > 1 else f"{label} × {short(1 / unit, 4)}"


def coordinate_labels(fit: Fit) -> list[str]:
    """Name what an optimizer walks in: each parameter, or the logarithm of a positive one."""
    pairs = zip(fit.parameters.names, fit.parameters.positive, strict=True)
    return [f"log {name}" if is_positive else name for name, is_positive in pairs]


def descent_loss(fit: Fit, standardize: bool) -> Loss:
    """Return the loss as gradient descent would see it, from the same start."""
    if not fit.model.optimizer.invariant and fit.spec.standardize == standardize:
        return fit.loss
    spec = fit.spec.run_by("gd", standardize=standardize, start=fit.start_at(fit.path[0]))
    return prepare(model_of(fit.frame, spec), Progress())


def _is_hairline(fit: Fit, indices: list[int]) -> bool:
    linearization = fit.linearization
    rows = linearization.root[np.isin(linearization.estimable, indices)]
    if len(rows) < 2 or not (fit.closed_form or fit.converged):
        return False
    one, other = rows / np.hypot.reduce(rows, axis=1)[:, None]
    return bool(1 - (one @ other) ** 2 < THINNEST_VALLEY)
