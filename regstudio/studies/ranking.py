"""Every distribution that suits a column, ranked by AIC."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Mask
from regstudio.data.table import Table
from regstudio.expressions.tree import text_of
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.inference.statistics import headline_at
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import statement_of
from regstudio.models.distributions.distribution import Distribution
from regstudio.models.distributions.registry import DISTRIBUTIONS

MAX_COMPONENTS = 3
"""The largest number of components of a mixture that is tried."""


class Ranked(NamedTuple):
    """A distribution, with the AIC of its fit."""

    distribution: Distribution
    aic: float


def ranking(
    table: Table, spec: FitSpec, excluded: Mask | None, progress: Progress
) -> dict[str, list[Ranked]]:
    """Fit every distribution to the response, and return the fits in order of AIC.

    Counts and measurements get a list each, since a probability and a density cannot be compared. A
    fit that does not converge, or that collapses onto a value, is left out.
    """
    response = text_of(statement_of(table, spec).response)
    plain = FitSpec(
        "", weights=spec.weights, where=spec.where, seed=spec.seed, censored=spec.censored
    )
    candidates = [one for one in DISTRIBUTIONS.values() if len(one.parts) <= MAX_COMPONENTS]
    found = []
    for number, one in enumerate(candidates):
        progress.report(f"Fitting {one.title}", number / len(candidates))
        with suppress(InputError):
            request = replace(plain, model=f"{response} ~ {one.call}")
            fit = fit_table(table, request, excluded, progress)
            if fit.converged and not np.any(fit.path[-1] <= fit.parameters.lower):
                found.append(Ranked(one, headline_at(fit, fit.point)["aic"]))
    progress.report("Ranking")
    found.sort(key=lambda ranked: ranked.aic)
    groups = {}
    for title, discrete in (("Discrete", True), ("Continuous", False)):
        group = [ranked for ranked in found if ranked.distribution.support.discrete == discrete]
        if group:
            groups[title] = group
    return groups
