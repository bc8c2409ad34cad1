"""The candidates for a start that each kind of predictor offers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import EVERY_ROW, lazy
from regstudio.compute.stacks import best_coefficients
from regstudio.feedback.progress import Progress
from regstudio.fitting.linear.least_squares import LeastSquares, solve
from regstudio.fitting.model.frame import MANY_ROWS
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.conventions import CurveConventions, ParameterConventions
from regstudio.fitting.starts.evolution import evolved
from regstudio.fitting.starts.finalists import best_of
from regstudio.fitting.starts.flat import flat_start, nearest_to_level
from regstudio.fitting.starts.library import library_guesses
from regstudio.fitting.starts.mixtures import mixture_maxima
from regstudio.fitting.starts.reweighted import reweighted_starts
from regstudio.fitting.starts.rounds import leaders_of
from regstudio.fitting.starts.search import Search
from regstudio.fitting.starts.thinning import FINAL_ROWS, SEARCH_ROWS, thinned

CURVE_FINALISTS = 4
"""How many of the leaders of an equation's search are refined on the pilot's rows."""
MAX_FINALISTS = 10
"""How many candidates from several sources are."""
ELEMENTAL_FITS = 40


class Candidates(NamedTuple):
    """Some θ to refine, and how to choose among those that end at the same curve."""

    thetas: Floats
    conventions: ParameterConventions
    is_final: bool = False
    """Whether the first is the start just as it is."""


class CandidateSources:
    """Proposes starts for an objective in which every start that the user gave is fixed."""

    def __init__(
        self, objective: Objective, factorization: LeastSquares | None, progress: Progress
    ) -> None:
        self._objective = objective
        self._model = objective.model
        self._parameters = objective.parameters
        self._factorization = factorization
        self._progress = progress
        self._random = np.random.default_rng(self._model.spec.seed)

    @lazy
    def pilot(self) -> Objective:
        """The objective of the few thousand rows on which candidates are compared."""
        return thinned(self._objective, FINAL_ROWS, self._random)

    def candidates(self) -> Candidates:
        """Return the few candidates that are worth refining."""
        model = self._model
        if model.frame.equation and model.is_plain_least_squares:
            return self._searched(self.pilot)

        thetas = self._parameters.clip(self._proposals())
        # A flat start of terms is the one that the manual promises, so it is never improved on.
        has_even_noise = not (model.frame.spread or model.frame.x_errors)
        is_flat = model.frame.has_terms and not self._parameters.is_noise.any()
        is_final = has_even_noise and (is_flat or (len(thetas) == 1 and not model.is_watched))
        if not is_final:
            thetas = self._shortlist(np.array([self._fitted_at_limits(one) for one in thetas]))
        return Candidates(thetas, ParameterConventions(self._objective), is_final)

    def _proposals(self) -> Floats:
        frame = self._model.frame
        if frame.joint and not frame.has_terms:
            return self._with_noise(list(frame.joint.guesses))
        if frame.spread or frame.x_errors:
            pilot = replace(self.pilot.model, parameters=self._parameters)
            return self._with_noise(reweighted_starts(pilot, self._least_squares))
        if frame.has_terms:
            return self._of_terms()
        if distribution := self._model.family.distribution:
            return distribution.starts(frame.data, self._parameters.start, self._random)
        return self._of_equation()

    def _of_terms(self) -> Floats:
        """Propose a flat fit and, where there is noise to estimate, least squares on link(y)."""
        model = self._model
        if model.is_plain_least_squares:
            level = model.frame.start_level
        else:
            level = model.family.flat_level(model.frame.data, model.link)
        thetas = self._with_noise([flat_start(model.frame, self._parameters, level)])

        if model.frame.offset is not None and np.isinf(self._objective.terms.values(thetas)).all():
            # The offset carries some rows to an impossible mean, so they are all moved past it.
            spread = np.ptp(model.frame.offset)
            levels = (level + spread, level - spread)
            moved = self._with_noise([flat_start(model.frame, self._parameters, n) for n in levels])
            is_possible = np.isfinite(self._objective.terms.values(moved))
            thetas = moved[is_possible] if is_possible.any() else thetas

        is_level = model.frame.has_intercept and self._factorization is not None
        if not is_level and np.isinf(self._objective.terms.values(thetas)).all():
            thetas = self._with_noise([nearest_to_level(model.frame, level)])

        if self._factorization and self._parameters.is_noise.any():
            rows = self._factorization.frame
            solved = solve(replace(rows, y=model.linked(rows.y)), self._progress.nested())
            coefficients = np.zeros(len(rows.coefficient_names))
            coefficients[solved.estimable] = solved.estimates
            thetas = np.vstack([thetas, self._with_noise([coefficients])])
            is_unusual = (
                model.family.mean_sets_spread and model.link.name != model.family.usual_link
            )
            if is_unusual and solved.rank <= ELEMENTAL_FITS and len(rows) <= SEARCH_ROWS:
                thetas = np.vstack([thetas, self._with_noise(self._elemental(solved))])
        return thetas

    def _elemental(self, solved: LeastSquares) -> list[Floats]:
        """Return fits through a few random rows, for a likelihood that may have several maxima."""
        frame = solved.frame
        places = self._random.integers(len(frame), size=(ELEMENTAL_FITS, solved.rank))
        columns = frame.matrix.take(places.ravel()).floats(EVERY_ROW)[solved.estimable]
        columns = columns.reshape(solved.rank, *places.shape).swapaxes(0, 1)
        coefficients = np.zeros((ELEMENTAL_FITS, len(frame.coefficient_names)))
        coefficients[:, solved.estimable] = best_coefficients(columns, frame.less_offset.y[places])
        return list(coefficients)

    def _of_equation(self) -> Floats:
        """Propose least squares on link(y), or a mixture's maxima, and what evolution finds."""
        thetas = np.empty((0, len(self._parameters)))
        if self._model.family.has_mean:
            model = self.pilot.model
            y = self._model.linked(model.frame.y)
            linked = model.as_least_squares(y, self._parameters)
            thetas = self._with_noise(self._least_squares(linked))
        few = thinned(self._objective, SEARCH_ROWS, self._random)
        if not self._model.family.has_mean:
            thetas = mixture_maxima(few, self._random, self._progress)[:CURVE_FINALISTS]
        return np.vstack([thetas, evolved(few, self._random, self._progress)])

    def _least_squares(self, model: Model) -> list[Floats]:
        """Return the coefficients at the best minimum of plain least squares, and at its rivals."""
        if model.frame.has_terms:
            flat = flat_start(model.frame, model.parameters, model.frame.y_mean)
            started = model.parameters.starting_at(model.parameters.with_coefficients(flat))
            objective = Objective(model, self._objective.coordinates.under(started))
            return [model.coefficients_in(objective.minimize(1e-5, 100))]
        objective = Objective(model)
        best, rivals = best_of(objective, self._searched(objective), self._progress)
        return [model.coefficients_in(one) for one in (best, *rivals)]

    def _searched(self, pilot: Objective) -> Candidates:
        """Search an equation's sum of squares, beside the guesses of its library curves."""
        search = Search(pilot, self._progress)
        guesses = library_guesses(pilot, self._progress)
        leaders = leaders_of(search, guesses, self._random)
        if not len(leaders):
            ones = pilot.parameters.clip(np.nan_to_num(pilot.parameters.start, nan=1.0))
            return Candidates(ones[None], ParameterConventions(pilot), is_final=True)
        return Candidates(leaders[:CURVE_FINALISTS], CurveConventions(search))

    def _fitted_at_limits(self, theta: Floats) -> Floats:
        """Fit the rest of a θ whose noise is at its limit, which a poor fit would pull it from."""
        parameters = self._parameters
        is_at_limit = parameters.is_noise & parameters.free & (theta >= parameters.upper)
        if not is_at_limit.any():
            return theta
        return self.pilot.under(parameters.fixing(is_at_limit, theta)).minimize(1e-2, 30)

    def _shortlist(self, thetas: Floats) -> Floats:
        """Return the first, which wins a tie, and then the best of those that differ."""
        values = self.pilot.terms.values(thetas)
        if not np.isfinite(values).any():
            return thetas[:1]
        variance = self.pilot.terms.data.noise_variance(float(values.min()))
        _, distinct = np.unique(np.round(values / variance, 2), return_index=True)
        order = [index for index in dict.fromkeys([0, *distinct]) if np.isfinite(values[index])]
        return thetas[order[:MAX_FINALISTS]]

    def _with_noise(self, coefficient_sets: list[Floats]) -> Floats:
        """Complete each set of coefficients with each of the family's guesses at the noise."""
        thetas = self._parameters.with_coefficients(np.array(coefficient_sets))
        rows = slice(None, None, len(self._model.frame) // MANY_ROWS + 1)
        return self._model.with_guessed_noise(thetas, rows)
