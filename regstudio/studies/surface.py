"""The loss over one or two parameters, with the rest held at their best or re-optimized."""

import math
from collections.abc import Sequence

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit, positive_among
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.studies.frames import own_frame, standardized_frame
from regstudio.studies.refitting import MOST_ROWS, Rise


class Surface:
    def __init__(
        self, fit: Fit, names: Sequence[str], refitting: bool = True, standardized: bool = False
    ) -> None:
        problem, misfit = fit.problem, fit.problem.misfit
        self.fit, self.refitting, self.standardized = fit, refitting, standardized
        self.indices = [problem.names.index(name) for name in names]
        self.frame = standardized_frame(fit) if standardized else own_frame(fit, self.indices)
        self.labels = [self.frame.labels[index] for index in self.indices]
        self.best = fit.best_theta
        self._own = slice(len(misfit.names))
        self._rise = Rise(misfit, self.best[self._own]) if isinstance(misfit, CurveMisfit) else None
        self._factor = _factor_of(fit)
        self._moves = self.frame.matrix[:, self.indices].T.copy()
        self._directions = self._directions_of_the_rest() if refitting else np.empty((0, 0))
        self._held_moves = self._moves.copy()
        if self._directions.size:
            along = self._moves[:, self._own] @ self._factor.T @ (self._factor @ self._directions)
            self._moves[:, self._own] -= along @ self._directions.T

    @property
    def is_cheap(self) -> bool:
        """Whether a value costs the same however many rows there are."""
        return self._rise is None

    @property
    def remark(self) -> str:
        rest = "the rest re-optimized" if self.refitting else "the rest held"
        remarks = [rest] * (len(self.best) > len(self.indices))
        is_partial = self._rise is not None and self._rise.is_partial
        return ", ".join(remarks + [f"from {MOST_ROWS} of the rows"] * is_partial)

    def place_of(self, theta: Floats) -> Floats:
        """[axis, …] for one set of parameters, or for rows of them."""
        z = self.frame.linear(theta)
        return np.array([self.frame.shown(index, z[..., index]) for index in self.indices])

    def loss(self, *values: Floats, progress: Progress | None = None) -> Floats:
        """At a value of each axis. NaN where the model is undefined, or out of bounds."""
        return self._solved(values, progress or Progress())[1].reshape(np.broadcast(*values).shape)

    def parameters_at(self, *values: float) -> tuple[Floats, float]:
        """The whole point that lies behind a place, and its loss."""
        theta, loss = self._solved([np.array(value) for value in values], Progress())
        return theta[0], float(loss[0])

    def std_errors(self) -> Floats:
        """Rough ones along the axes, to frame the picture by, which every fit has."""
        fit, count, z = self.fit, len(self.fit.sample), self.frame.linear(self.best)
        noise, errors = _typical_noise(fit), []
        for index, row in zip(self.indices, self._rows(), strict=True):
            size = np.linalg.norm(self._factor @ self.frame.matrix[self._own, index])
            alone = noise / size if size else abs(z[index]) / 5 or 1.0
            error = 3 * alone if row is None else noise * math.hypot(*row)
            error = error if self.is_cheap else min(error, 30 * alone)
            error = z[index] / math.sqrt(2 * count) if index == self._own.stop else error
            unit = self.frame.log_units[index]
            errors.append(error if np.isnan(unit) else min(error / z[index], 0.5) / unit)
        return np.array(errors)

    def is_positive(self, axis: int) -> bool:
        index = self.indices[axis]
        return bool(positive_among(self.fit.problem)[index] & np.isnan(self.frame.log_units[index]))

    def confidence_region(self) -> Floats | None:
        """The outline of the joint region of two parameters, as a row of x and a row of y."""
        uncertainty, rows = self.fit.uncertainty, [row for row in self._rows() if row is not None]
        if uncertainty is None or len(rows) != 2:
            return None
        center = self.frame.linear(self.best)[self.indices]
        outline = ellipse(center, rows @ uncertainty.spread, uncertainty.joint_critical(2))
        return np.array([*map(self.frame.shown, self.indices, outline)])

    def _rows(self) -> list[Floats | None]:
        """How each axis follows the displacement from the minimum, if the data determine it."""
        slopes, tangent = np.linalg.inv(self.frame.matrix)[:, self._own], self.fit.tangent
        return [
            tangent.direction_of(slopes[index]) if index in tangent.kept else None
            for index in self.indices
        ]

    def _directions_of_the_rest(self) -> Floats:
        """Columns in θ that leave the axes alone, along each of which the RSS rises by a square."""
        free = ~self.fit.limits.fixed[self._own]
        free[list(self.fit.columns.redundant) if self.fit.columns else []] = False
        free[[index for index in self.indices if index < len(free)]] = False
        columns = self.frame.matrix[self._own, self._own][:, free]
        sizes = np.linalg.norm(self._factor @ columns, axis=0)
        columns = columns[:, sizes > 0] / sizes[sizes > 0]
        _, values, right = np.linalg.svd(self._factor @ columns, full_matrices=False)
        seen = values > (0 if self.is_cheap else 1e-9)
        return np.asarray(columns @ right[seen].T / values[seen])

    def _solved(self, values: Sequence[Floats], progress: Progress) -> tuple[Floats, Floats]:
        z = np.array([*map(self.frame.unshown, self.indices, np.broadcast_arrays(*values))])
        offsets = z.reshape(len(z), -1).T - self.frame.linear(self.best)[self.indices]
        theta, own, limits = self.best + offsets @ self._moves, self._own, self.fit.limits
        held = self.best + offsets @ self._held_moves
        if self._rise is None:
            rise = ((offsets @ (self._moves[:, own] @ self._factor.T)) ** 2).sum(axis=1)
        else:
            theta = limits.clip(theta)
            if self._directions.size:
                gains = self._rise.at(theta[:, own]) <= self._rise.at(held[:, own])
                theta = np.where(gains[:, None], theta, held)
                theta[:, own] = self._rise.lowest(theta[:, own], self._directions, progress)
            rise = self._rise.at(theta[:, own])
        rss, problem = self.fit.tangent.rss + rise, self.fit.problem
        if problem.noise_name and self.refitting and own.stop not in self.indices:
            best = np.sqrt(rss / problem.count)
            theta[:, -1] = np.clip(best, limits.lower[-1], limits.upper[-1])
        loss = problem.loss_given(rss, theta[:, -1] if problem.noise_name else None)
        allowed = (held == limits.clip(held))[:, self.indices].all(axis=1)
        return theta, np.where(allowed & np.isfinite(loss), loss, np.nan)


def ellipse(center: Floats, root: Floats, radius: float) -> Floats:
    """Where the distance from the center is `radius`, under the covariance root·rootᵀ."""
    angles, triangle = np.linspace(0, 2 * np.pi, 121), np.asarray(np.linalg.qr(root.T, mode="r"))
    circle = radius * np.array([np.cos(angles), np.sin(angles)])
    return np.asarray(center[:, None] + triangle.T @ circle)


def _factor_of(fit: Fit) -> Floats:
    """A, such that near the minimum a change δ of θ raises the RSS by |Aδ|²."""
    misfit = fit.problem.misfit
    if not isinstance(misfit, CurveMisfit):
        assert fit.linear
        return fit.linear.factor
    point = fit.problem.of_model(fit.best)
    slopes = misfit.coordinates.slopes(misfit.coordinates.parameters(point))
    if not np.diag(slopes).all():
        return np.zeros_like(slopes)
    return np.asarray(np.nan_to_num(np.linalg.solve(slopes.T, misfit.linearized(point)[0].T).T))


def _typical_noise(fit: Fit) -> float:
    if fit.sample.known_sigmas or not fit.spec.by_squares:
        return 1.0
    if fit.tangent.is_perfect:
        return math.sqrt(fit.sample.total / len(fit.sample)) / 10 or 1.0
    return math.sqrt(fit.tangent.rss / fit.residual_df)
