"""A fit's model at true parameters, over some number of rows: what it draws, and what theory
expects of the estimates."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.data.table import Column, Table, text_column
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import suggestion
from regstudio.fitting.fit import Fit, positive_among, problem_for
from regstudio.fitting.likelihood.misfit import LikelihoodMisfit
from regstudio.fitting.linear.least_squares import LeastSquares, solve
from regstudio.fitting.sample import Sample
from regstudio.fitting.sampling import draw_sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.composed import Composed
from regstudio.models.families import BINOMIAL, POISSON, STUDENT_T
from regstudio.models.forms import Form, with_left_side
from regstudio.studies.simulation.plan import MOST_ROWS, SHAPES, Plan


class World:
    """X is the fitted rows' own, evenly thinned or repeated to make up the number."""

    def __init__(self, fit: Fit, plan: Plan) -> None:
        _check(fit, plan)
        self.fit, self.plan = fit, plan
        self.names = names = fit.problem.misfit.names
        fitted = np.nan_to_num(fit.path[-1]).tolist()
        self.theta = np.array([plan.truth.get(*pair) for pair in zip(names, fitted, strict=False)])
        self.tracked = fit.coefficients
        """The parameters that are reported on."""
        self.noise_sd = plan.noise_sd or _fitted_noise(fit)
        shares = np.cumsum(fit.sample.frequencies)
        self.rows = plan.rows or min(max(round(shares[-1]), 2), MOST_ROWS)
        self._places = np.searchsorted(
            shares, (np.arange(self.rows) + 0.5) / self.rows * shares[-1]
        )
        truth = dict(zip(names, self.theta.tolist(), strict=True))
        self.spec = fit.spec.run_by(
            "auto",
            start={name: value for name, value in truth.items() if name not in fit.spec.fix},
            where=None,
            weights=None if fit.sample.is_tallied else fit.spec.weights,
            intervals="wald",
        )

    @cached_property
    def sample(self) -> Sample:
        original = self.fit.sample
        if original.distribution:
            return self.sample_of(original.distribution.quantiles(_NODE_SHARES, self.theta))
        try:
            sample = draw_sample(self._table, self.spec)
        except InputError as error:
            raise InputError(f"With {self.rows} rows: {error} Use more rows.") from error
        if sample.parameters != original.parameters:
            raise InputError(f"{self.rows} rows leave out a level of a category. Use more rows.")
        return (
            replace(sample, weights=original.weights[self._places]) if sample.weighting else sample
        )

    @cached_property
    def solved(self) -> LeastSquares | None:
        solved = solve(self.sample, Progress()) if self.spec.has_closed_form else None
        if solved and not np.array_equal(solved.kept, self.tracked):
            raise InputError(f"{self.rows} rows do not determine every parameter. Use more rows.")
        return solved

    @cached_property
    def mean(self) -> Floats:
        mean = self._link.values(self.theta[: len(self._link.names)])
        variance = self.sample.family.variance
        if not np.isfinite(mean).all() or (variance and (variance(mean) < 0).any()):
            raise InputError("At these true values some row's mean is undefined or impossible.")
        return mean

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Responses, as [data set, row]."""
        size, family = (count, self.rows), self.fit.sample.family
        if distribution := self.fit.sample.distribution:
            return distribution.quantiles(random.random(size).ravel(), self.theta).reshape(size)
        if family is BINOMIAL:
            return (random.random(size) < self.mean).astype(float)
        if family is POISSON:
            return random.poisson(np.minimum(self.mean, 1e18), size).astype(float)
        if family is STUDENT_T:
            noise = self.theta[-2] * random.standard_t(self.theta[-1], size)
        else:
            noise = self.noise_sd * SHAPES[self.plan.noise].draw(random, size)
        return np.asarray(self.mean + noise / np.sqrt(self.sample.weights))

    def sample_of(self, y: Floats) -> Sample:
        if self.fit.sample.distribution:
            return draw_sample(*self.document_of(y))
        return replace(self.sample, y=y)

    def document_of(self, y: Floats) -> tuple[Table, FitSpec]:
        """One drawn data set as a table, and the request that fits it."""
        sample, model = self.fit.sample, self.spec.model
        name, event = sample.response.label, sample.classes and sample.classes[1]
        wanted = [] if sample.distribution else [*sample.model.predictors, *self._weighting_columns]
        columns = {n: self._table.by_name[n] for n in wanted}
        columns[name] = text_column(name, y, sample.classes) if sample.classes else Column(name, y)
        spec = replace(self.spec, model=with_left_side(model, name), event=event, start={})
        return Table(tuple(columns.values())), spec

    @cached_property
    def theory(self) -> Floats:
        """A root of the covariance of the tracked estimates: σ²(XᵀWX)⁻¹ and its generalizations."""
        if self.fit.sample.distribution:
            return _inverse_root(self._expected_scores())
        sample, variance = self.sample, self.sample.family.variance
        if self.solved and not variance:
            return self.noise_sd * self.solved.root
        slopes = self._link.jacobian(self.theta[: len(self._link.names)])[:, self.tracked]
        if variance is None:
            sigma, df = self.theta[-2:] if sample.family is STUDENT_T else (self.noise_sd, math.inf)
            spread = sigma * math.sqrt(1 + 2 / (df + 1))
            return np.asarray(spread * _inverse_root(slopes * np.sqrt(sample.weights[:, None])))
        spreads = np.sqrt(variance(self.mean))[:, None]
        if self.spec.by_likelihood:
            return _inverse_root(slopes / np.where(spreads > 0, spreads, np.inf))
        bread = _inverse_root(slopes)
        return np.asarray(bread @ np.linalg.qr(slopes @ bread * spreads).R.T)

    def _expected_scores(self) -> Floats:
        """Rows whose cross-product is the Fisher information, by quadrature over the quantiles."""
        misfit = problem_for(self.sample, self.spec, Progress()).misfit
        assert isinstance(misfit, LikelihoodMisfit)
        weights = np.exp(-(_NODES**2) / 2)
        shares = np.sqrt(self.rows * weights / weights.sum())
        return np.asarray(misfit.mean.jacobian(self.theta)[:, self.tracked] * shares[:, None])

    @property
    def _weighting_columns(self) -> list[str]:
        return self.fit.sample.weighting_columns if self.spec.weights or self.spec.sigma else []

    @cached_property
    def _table(self) -> Table:
        original = self.fit.sample
        rows = original.rows[self._places]
        return Table(tuple(original.table.by_name[name].take(rows) for name in original.columns))

    @cached_property
    def _link(self) -> Composed:
        sample = self.sample
        return Composed.of("mean", sample.link, sample.as_predictor(), {"y": sample.y}, {})


_NODES = np.linspace(-5.5, 5.5, 4001)
_NODE_SHARES = special.ndtr(_NODES)


def _inverse_root(matrix: Floats) -> Floats:
    """M, with M Mᵀ = (AᵀA)⁻¹."""
    sizes = np.linalg.norm(matrix, axis=0)
    _, values, right = np.linalg.svd(matrix / np.where(sizes > 0, sizes, 1), full_matrices=False)
    if not values[-1] > 1e-13:
        raise InputError("At these true values, the rows do not determine every parameter.")
    return np.asarray(right.T / values / sizes[:, None])


def _fitted_noise(fit: Fit) -> float:
    if fit.uncertainty and (fit.sample.known_sigmas or not fit.tangent.is_perfect):
        return math.sqrt(fit.uncertainty.variance)
    return float(np.std(fit.sample.y)) / 10 or 1.0


def _check(fit: Fit, plan: Plan) -> None:
    names = fit.problem.misfit.names
    if fit.spec.form is Form.LIKELIHOOD:
        raise InputError("A typed likelihood does not say how to draw data from it.")
    if fit.sample.sharing:
        raise InputError("A simulation is of one group. Share no parameter, or use no groups.")
    if not fit.converged or not fit.tangent.kept.size or fit.tangent.rank > len(fit.tangent.kept):
        raise InputError("A simulation needs a converged fit that determines its parameters.")
    if not fit.spec.is_gaussian and (plan.noise_sd or plan.noise != "gaussian"):
        raise InputError("The size and shape of the noise can be set only for Gaussian noise.")
    for name, value in plan.truth.items():
        if name not in names:
            raise InputError(
                f"There is no parameter {name}. {suggestion(name, names, 'parameters')}"
            )
        if positive_among(fit.problem)[names.index(name)] and value <= 0:
            raise InputError(f"{name} must be positive, not {value:g}.")
        if fit.columns and names.index(name) in fit.columns.redundant:
            raise InputError(f"{name} is redundant, so it has no true value of its own.")
