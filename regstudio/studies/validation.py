"""A fit's error on rows that it has not seen: by cross-validation, and on one test split."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.data.table import Table
from regstudio.expressions.tokens import quote_name
from regstudio.expressions.tree import text_of
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit, fit_sample
from regstudio.fitting.inference.prediction import Prediction, continuous_predictors, predict
from regstudio.fitting.sample import Sample
from regstudio.fitting.sampling import check_part, draw_sample
from regstudio.fitting.summary import Summary

FOLDS = 10
MOST_ROWS = 20_000
MOST_DEGREE = 10
MOST_STEPS, MOST_STEPS_SHOWN = 5000, 300


class Errors(NamedTuple):
    """The MSE at each of some steps or degrees."""

    along: Floats
    training: Floats
    test: Floats


def cross_validated(summary: Summary, seed: int, progress: Progress) -> float:
    """The mean loss of a row under the fit to the other folds: its squared error, or for a density
    its −log-likelihood. Fits of the same rows get the same folds. NaN if some refit fails."""
    rows = np.sort(np.concatenate([fit.sample.rows for fit in summary.fits]))
    folds = np.full(len(summary.fit.sample.table), -1)
    chosen = np.random.default_rng(seed).permutation(rows)[:MOST_ROWS]
    folds[chosen] = np.arange(len(chosen)) % FOLDS
    total = count = 0.0
    for fit in summary.fits:
        own = folds[fit.sample.rows]
        for fold in np.unique(own[own >= 0]):
            held = fit.sample.part(np.flatnonzero(own == fold))
            try:
                refit = _refitted(
                    fit, fit.sample.part(np.flatnonzero((own != fold) & (own >= 0))), progress
                )
            except InputError:
                return math.nan
            if not refit.converged or refit.tangent.rank < fit.tangent.rank:
                return math.nan
            total, count = (
                total + float(held.frequencies @ _losses(refit, held)),
                count + held.observations,
            )
    return total / count


class Split:
    """One fit's rows, divided at random."""

    def __init__(self, fit: Fit, share: float, seed: int) -> None:
        if fit.spec.is_density:
            raise InputError("A test split needs a response to predict. Compare shows a density's.")
        if not 0 < share < 1:
            raise InputError("The share of test rows must lie between 0 and 100%.")
        order = np.random.default_rng(seed).permutation(len(fit.sample))[:MOST_ROWS]
        count = max(round(share * len(order)), 1)
        self.fit = fit
        self.test, self.training = np.sort(order[:count]), np.sort(order[count:])

    def by_step(self, progress: Progress) -> tuple[Fit, Errors]:
        """A fit that was solved directly is run by descent here."""
        spec, sample = self.fit.spec, self.fit.sample.part(self.training)
        check_part(sample, spec)
        run = fit_sample(
            sample, spec if spec.is_watched else spec.run_by("gd", max_steps=MOST_STEPS), progress
        )
        places = run.trace.thinned(MOST_STEPS_SHOWN)
        training, test = (self._errors(run, part, places) for part in (self.training, self.test))
        return run, Errors(run.trace.steps[places].astype(np.float64), training, test)

    def by_degree(self, progress: Progress) -> tuple[str, Errors]:
        """Polynomials in the first numeric predictor alone, with the fit's family and weights."""
        along = continuous_predictors(self.fit)[:1]
        found = list(self._polynomials(along[0], progress)) if along else []
        return "".join(along), Errors(*np.array(found).reshape(-1, 3).T)

    def _polynomials(self, name: str, progress: Progress) -> Iterator[tuple[float, float, float]]:
        sample, unused = self.fit.sample, np.ones(len(self.fit.sample.table), bool)
        unused[sample.rows[self.training]] = False
        plain = self.fit.spec.run_by(
            "auto", start={}, fix={}, bounds={}, derive={}, shared=(), by=None
        )
        for degree in range(MOST_DEGREE + 1):
            progress.report(f"Fitting degree {degree}", degree / MOST_DEGREE)
            right = f"poly({quote_name(name)}, {degree})" if degree else "1"
            spec = replace(plain, model=f"{text_of(sample.model.response)} ~ {right}", where=None)
            with suppress(InputError):
                drawn = replace(
                    draw_sample(sample.table, spec, unused), weights=sample.weights[self.training]
                )
                if (fit := fit_sample(drawn, spec, progress.nested())).converged and len(
                    fit.coefficients
                ) > degree:
                    last = np.array([fit.trace.last])
                    yield (
                        degree,
                        self._errors(fit, self.training, last)[0],
                        self._errors(fit, self.test, last)[0],
                    )

    def _errors(self, run: Fit, places: Indices, positions: Indices) -> Floats:
        part = self.fit.sample.take(places)
        prediction = _predicted(run, part)
        with np.errstate(all="ignore"):
            squares = ((part.y - prediction.at(at)) ** 2 for at in positions.tolist())
            return np.array([np.average(one, weights=part.frequencies) for one in squares])


def _refitted(fit: Fit, sample: Sample, progress: Progress) -> Fit:
    check_part(sample, fit.spec)
    start = {} if fit.linear else fit.start_at(fit.best_theta)
    refit = fit_sample(sample, fit.spec.run_by("auto", start=start), progress.nested())
    progress.report(progress.label, progress.fraction)
    return refit


def _predicted(fit: Fit, sample: Sample) -> Prediction:
    columns = (sample.table.by_name[name].take(sample.rows) for name in fit.sample.columns)
    return predict(fit, Table(tuple(columns)))


def _losses(fit: Fit, held: Sample) -> Floats:
    with np.errstate(all="ignore"):
        if fit.spec.is_density:
            return -held.as_predictor().values(fit.best_theta)
        return np.asarray((held.y - _predicted(fit, held).fit) ** 2)
