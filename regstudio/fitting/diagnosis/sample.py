"""The residuals of a fit, or of each member of a stack, as the tests of them need them.

Every test takes arrays of `[member, row]`, so that one fit and a thousand groups share its code.
A large table is tested on a sample: an effect that is big enough to matter shows in one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import EVERY_ROW, lazy
from regstudio.fitting.diagnosis.quantile_residuals import drawn_between
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_columns
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.uncertainty.stacked import StackUncertainty
from regstudio.models.families.family import Scores

SIGNIFICANCE = 0.002
"""The p-value that each note on the residuals needs."""
SAMPLE_ROWS = 8192
"""The fewest rows of a sample. A table of up to twice as many is tested whole."""
MAX_COLUMNS = 20
"""The most predictors that the residuals are tested along."""
UNSEEN = 1e-9
"""A direction of the model that has less than this share of its length in a sample is left out."""


@dataclass(frozen=True, eq=False)
class Residuals:
    """Residuals that would be independent and alike in size, were the model right."""

    frame: ModelFrame
    rows: Indices
    """Their numbers in the table."""
    errors: Floats
    """√w times the residuals, or else Pearson's or the quantile residuals. 0 for the padding."""
    scales: Floats
    """What a change of the fit is multiplied by, to be in the errors' units. 0 for the padding."""
    fitted: Floats
    """The fit, on the scale on which another term would be added to it."""
    orthonormal: Floats
    """The model's directions in the errors' units, as `[member, direction, row]`."""
    df: Floats
    true_x: Mapping[str, Floats] = field(default_factory=dict, kw_only=True)
    """Where a predictor that has errors is estimated to be. As measured, it holds the residual."""

    @classmethod
    def of_stack(cls, uncertainty: StackUncertainty) -> Self:
        """Return the residuals of a stack of least-squares fits, or of GLMs."""
        minimum = uncertainty.minimum
        stack = minimum.stack
        model = stack.model
        if model.by_squares:
            errors = uncertainty.errors
            scales = np.sqrt(stack.weights)
            fitted = minimum.evaluation.function.values
            orthonormal = uncertainty.orthonormal
        else:
            fitted = minimum.right_side.values
            errors, scales = _working(model, fitted, stack.y, stack.weights, minimum.noise)
            is_free = stack.free[model.parameters.is_coefficient]
            columns = minimum.right_side.jacobian[..., is_free, :] * scales[:, None]
            orthonormal = np.linalg.qr(columns.swapaxes(1, 2))[0].swapaxes(1, 2)
            errors = unexplained(errors, orthonormal)
        rows = model.frame.rows[stack.places]
        return cls(model.frame, rows, errors, scales, fitted, orthonormal, uncertainty.residual_df)

    @classmethod
    def of(cls, fit: Fit, rows: slice = EVERY_ROW) -> Self:
        """Return the residuals that are left in some rows, once the model is adjusted to those."""
        frame = fit.frame
        measure = _of_squares if fit.family.reduces_to_squares else _of_a_likelihood
        errors, scales, fitted, directions = measure(fit, rows)
        if rows != EVERY_ROW or not fit.family.reduces_to_squares:
            sizes, axes = np.linalg.eigh(directions @ directions.T)
            is_seen = sizes > UNSEEN * sizes.max(initial=0)
            directions = (axes[:, is_seen] / np.sqrt(sizes[is_seen])).T @ directions
            errors = errors - (directions @ errors) @ directions
        count = frame.weights[rows].sum() if frame.has_frequencies else len(errors)
        arrays = (frame.rows[rows], errors, scales, fitted, directions, count - len(directions))
        residuals = cls(frame, *(np.asarray(one)[None] for one in arrays))
        return residuals._at_nearest_points(fit, rows) if frame.x_errors else residuals

    def _at_nearest_points(self, fit: Fit, rows: slice) -> Self:
        assert fit.frame.x_errors
        model = fit.model.take(np.arange(len(fit.frame))[rows])
        nearest = model.nearest_points(fit.best_theta)
        pairs = zip(fit.frame.x_errors.curve.columns, nearest.true_x, strict=True)
        true_x = {name: values[None] for name, values in pairs}
        scales = nearest.scales[None]
        return replace(self, true_x=true_x, fitted=nearest.true_y[None], scales=scales)

    def of_member(self, member: int) -> Self:
        """Return the residuals of one member, without its padding."""
        one = slice(member, member + 1)
        own = slice(int(self.counts[member]))
        return type(self)(
            self.frame,
            self.rows[one, own],
            self.errors[one, own],
            self.scales[one, own],
            self.fitted[one, own],
            self.orthonormal[one, :, own],
            self.df[one],
        )

    @lazy
    def present(self) -> Mask:
        """Each member's own rows, as opposed to its padding."""
        return np.asarray(self.scales > 0)

    @lazy
    def counts(self) -> Indices:
        """The number of each member's own rows."""
        return np.asarray(self.present.sum(axis=1))

    @lazy
    def rss(self) -> Floats:
        """The sum of the squared errors."""
        return dots(self.errors, self.errors)

    @lazy
    def leverages(self) -> Floats:
        """How much each row's own response decides its fitted value."""
        return np.asarray(np.einsum("mir,mir->mr", self.orthonormal, self.orthonormal))

    @lazy
    def predictors(self) -> dict[str, Floats]:
        """The values of the first continuous predictors."""
        columns = self.frame.table.by_name
        names = continuous_columns(self.frame)[:MAX_COLUMNS]
        return {name: self.true_x.get(name, columns[name].values[self.rows]) for name in names}

    def centered(self, values: Floats) -> Floats:
        """Return each member's values less their mean, with 0 for the padding."""
        means = dots(values, self._presence) / self.counts
        return np.asarray((values - means[..., None]) * self._presence)

    @lazy
    def _presence(self) -> Floats:
        """1 for each member's own rows and 0 for its padding, which spares numpy a conversion."""
        return self.present.astype(np.float64)


def spread_out(fit: Fit) -> slice:
    """Return a sample of rows from all through the table."""
    stride = len(fit.frame) // SAMPLE_ROWS
    return slice(None, None, stride | 1) if stride > 1 else EVERY_ROW


def consecutive(fit: Fit) -> slice:
    """Return a sample of rows that follow one another, from the middle of the table."""
    first = len(fit.frame) // 2 - SAMPLE_ROWS
    return slice(first, first + 2 * SAMPLE_ROWS) if first >= 0 else EVERY_ROW


def dots(one: Floats, other: Floats | Mask) -> Floats:
    """Return the sum over the rows of two arrays' products."""
    return np.asarray(np.vecdot(one, other))


def unexplained(errors: Floats, orthonormal: Floats) -> Floats:
    """Return what each member's directions leave of its errors."""
    along = dots(orthonormal, errors[:, None])
    return np.asarray(errors - np.einsum("mi,mir->mr", along, orthonormal))


def p_value_of(share: Floats, df: Floats) -> Floats:
    """Return the p-value of one more parameter that takes this share off an RSS with `df`."""
    return np.asarray(special.betainc((df - 1) / 2, 0.5, 1 - np.minimum(share, 1)))


def _of_squares(fit: Fit, rows: slice) -> tuple[Floats, Floats, Floats, Floats]:
    residuals = fit.best_residuals[rows]
    scales = np.sqrt(fit.weights[rows])
    directions = np.empty((0, len(residuals)))
    if not fit.linearization.is_sparse:  # with no directions, every test errs toward silence
        directions = fit.linearization.orthonormal_at(rows)
    return residuals * scales, scales, fit.frame.y[rows] - residuals, directions


def _of_a_likelihood(fit: Fit, rows: slice) -> tuple[Floats, Floats, Floats, Floats]:
    model = fit.model
    frame = fit.frame
    right_side = model.right_side.take(rows).derivatives(model.coefficients_in(fit.best_theta))
    eta = right_side.values
    errors, scales = _working(model, eta, frame.y[rows], fit.weights[rows], fit.noise)
    if fit.family.is_censored:
        low, high = (ends[rows] for ends in frame.limits)
        scores = {"mean": model.link.inverse(eta), **fit.noise}
        errors = drawn_between(fit.family, low, high, scores, fit.weights[rows])
    directions = np.empty((0, len(eta)))
    if not fit.linearization.is_sparse:
        basis = fit.linearization.directions[fit.parameters.is_coefficient]
        directions = right_side.jacobian_along(basis) * scales
    return errors, scales, eta, directions


def _working(
    model: Model, eta: Floats, y: Floats, weights: Floats, noise: Scores
) -> tuple[Floats, Floats]:
    """Return a likelihood's residuals, and the roots of its working weights.

    They are Pearson's, or quantile residuals where y less the fit is no residual.
    """
    family = model.family
    inverse = model.link.inverse
    scores = {"mean": inverse(eta), **noise}
    precisions = np.sqrt(weights * family.information(scores))
    precisions = np.where(np.isfinite(precisions), precisions, 0.0)
    step = 1e-6 * np.where(eta == 0, 1.0, np.abs(eta)).max(axis=-1, keepdims=True)
    slopes = (inverse(eta + step) - inverse(eta - step)) / (2 * step)
    if family.has_residuals:
        errors = family.working_residuals(y, scores, weights) * precisions
    else:
        counts = weights if family.weights_are_frequencies else weights > 0
        errors = np.where(counts, family.normal_scores(y, scores, weights) * counts**0.5, 0.0)
    return errors, precisions * np.abs(slopes)
