"""The change to the fit that would mend a doubtful ranking: weights, or one row fewer."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.expressions.tree import Name, Node, Number, Operation, label_of, text_of
from regstudio.feedback.notes import Remedy
from regstudio.feedback.wording import named_rows
from regstudio.studies.finding.caveats import GROWING_NOISE, ROWS_CHECKED, far_rows, uneven_noise
from regstudio.studies.finding.ranking import Ranking

MAX_SCATTER = 0.1
"""The relative noise up to which Y may weight itself. That lowers a fit by twice its square."""
WORTHWHILE = 6.0
"""By how much weights must lower -2 log likelihood to be offered."""


@quietly
def remedy_for(ranking: Ranking) -> Remedy | None:
    """Offer weights first, since noise that grows also makes some rows look far off."""
    return _weights(ranking) or _exclusion(ranking)


def _exclusion(ranking: Ranking) -> Remedy | None:
    """Offer to exclude a lone far row. Several are for the user to judge one by one."""
    rows = far_rows(ranking)
    if len(rows) != 1:
        return None
    return Remedy(f"Exclude {named_rows(rows, 1)}", exclude=tuple(rows.tolist()))


def _weights(ranking: Ranking) -> Remedy | None:
    """Offer 1/v or 1/v², for the column v that best suits the first candidate's residuals.

    There is no offer if the noise is even, or if the rows have weights already.
    """
    problem = ranking.problem
    if np.ptp(problem.weights) or problem.known_sigmas or not ranking.has_relation:
        return None
    if uneven_noise(ranking) != GROWING_NOISE:
        return None
    rows = problem.sample(ROWS_CHECKED)
    residuals = rows.y - ranking.candidates[0].values_at(*rows.inputs)

    def deviance(weights: Floats) -> float:
        return float(len(rows) * np.log(weights @ residuals**2) - np.log(weights).sum())

    columns: list[tuple[Node, Floats]] = [
        (Name(name), sampled)
        for name, x, sampled in zip(problem.predictors, problem.inputs, rows.inputs, strict=True)
        if x.min() > 0 and not problem.table.by_name[name].timescale
    ]
    if problem.y.min() > 0 and np.std(residuals / rows.y) < MAX_SCATTER:
        columns.append((problem.response, rows.y))
    offers = []
    for node, values in columns:
        offers.append((deviance(1 / values), node))
        offers.append((deviance(1 / values**2), Operation("^", (node, Number(2)))))
    least, variance = min(offers, key=lambda offer: offer[0], default=(np.inf, Number(1)))
    if least > deviance(np.ones(len(rows))) - WORTHWHILE:
        return None
    weights = Operation("/", (Number(1), variance))
    return Remedy(f"Weight by {label_of(weights)}", {"weights": text_of(weights)})
