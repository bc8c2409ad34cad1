"""What the data say against a binomial or a Poisson model."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from regstudio.compute.passes import found
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import named_rows
from regstudio.fitting.diagnosis.residuals import SIGNIFICANCE
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.statistics import dispersion_of
from regstudio.fitting.likelihood.runaway import runs_away
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.models.families import POISSON

LEAST_DISPERSION = 1.3
MOST_ROWS_RETRIED = 20_000
STEEPENINGS = (3, 10)


def family_notes(fit: Fit) -> Iterator[Note]:
    if fit.converged and fit.sample.classes:
        yield from _impossible_probabilities(fit)
        yield from _lower_at_a_step(fit)
    if fit.converged and fit.sample.family is POISSON and not fit.spec.is_robust:
        yield from _overdispersion(fit)


def _impossible_probabilities(fit: Fit) -> Iterator[Note]:
    fitted = fit.fitted
    rows = fit.sample.rows[found(lambda part: np.abs(fitted[part] - 0.5) > 0.5 + 1e-9, len(fitted))]
    if rows.size:
        yield Note(
            "impossible-probability",
            f"The fit is below 0 or above 1 in {named_rows(rows, rows.size)}, which no probability "
            "can be. A sigmoid stays between them.",
            Remedy("Use the logit", {"link": "logit"}),
        )


def _lower_at_a_step(fit: Fit) -> Iterator[Note]:
    """The MSE charges at most 1 for a row, so giving up on a stray one can beat every sigmoid."""
    misfit = fit.problem.misfit
    if fit.spec.by_likelihood or not fit.columns or not isinstance(misfit, CurveMisfit):
        return
    for factor in STEEPENINGS * (len(fit.sample) <= MOST_ROWS_RETRIED):
        theta = misfit.starting_at(factor * np.nan_to_num(fit.path[-1])).settled(1e-4, 100)
        if misfit.rss_of(theta) < (1 - 1e-6) * fit.tangent.rss:
            where = "falls without end" if runs_away(misfit, theta) else "has a lower one"
            yield Note(
                "other-minimum",
                f"This minimum is only a local one: the MSE {where} as the curve gets steeper. "
                "The likelihood has no such trouble.",
                Remedy("Use the likelihood", {"loss": None}),
            )
            return


def _overdispersion(fit: Fit) -> Iterator[Note]:
    dispersion, df = dispersion_of(fit), fit.residual_df
    if dispersion > LEAST_DISPERSION and special.chdtrc(df, dispersion * df) < SIGNIFICANCE:
        yield Note(
            "overdispersion",
            f"The counts vary {dispersion:.2g} times as much as Poisson noise allows, so the "
            f"standard errors are about {np.sqrt(dispersion):.2g} times too small. Robust errors "
            "allow for that.",
            Remedy("Use HC3 errors", {"covariance": "hc3"}),
        )
