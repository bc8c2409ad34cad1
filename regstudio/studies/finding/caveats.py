"""The reasons not to take a ranking at its word. Every form of the answer gives them."""

from collections.abc import Callable

import numpy as np
from scipy.special import betainc, chdtr, chdtrc

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.feedback.digits import short
from regstudio.feedback.wording import named_rows
from regstudio.models.first_guess import BEYOND_CHANCE
from regstudio.studies.finding.candidates import Candidate
from regstudio.studies.finding.outliers import set_aside
from regstudio.studies.finding.ranking import Ranking

ROWS_CHECKED = 50_000
LEAST_GAIN = 8.0
LEAST_GAIN_A_ROW = 0.1
"""Outliers are named if they are beyond chance, and hold about a tenth of the RSS or more."""
TREND_LEVEL = 0.02
UNLIKELY = 1e-4
SIGMA_FACTOR = 1.5
"""Known σ are doubted if the scatter is so many times larger or smaller, beyond chance."""
SPIKE = 5.0
"""A row is a spike if it is so many times farther from its neighbors than they are from theirs."""
GROWING_NOISE = "The noise grows with the response, which misleads the ranking: give weights or σ."


@quietly
def caveats(ranking: Ranking) -> list[str]:
    """Return what the user should know before trusting the first candidate."""
    found = (check(ranking) for check in _CHECKS)
    return [one for one in found if one]


def _pole(ranking: Ranking) -> str:
    if not ranking.disqualified:
        return ""
    return (
        f"{ranking.disqualified.model} fits far better, "
        "but is left out for a pole or a tall spike between the rows."
    )


def _trend(ranking: Ranking) -> str:
    """Say if there is no relation, although a line would pass the usual test of its slope."""
    problem = ranking.problem
    if ranking.has_relation:
        return ""
    for name, x in zip(problem.predictors, problem.inputs, strict=True):
        (xx, xy), (_, yy) = np.cov(x, problem.y, aweights=problem.weights)
        unexplained = max(1 - (xy / xx) * (xy / yy), 0)
        p = betainc(len(problem) / 2 - 1, 0.5, unexplained)  # the two-sided t test
        if p * len(problem.inputs) < TREND_LEVEL:
            return (
                f"A line in {name} has a slope with p = {short(float(p), 2)}. "
                "A search among many models needs more evidence, which more rows may give."
            )
    return ""


def _too_few_places(ranking: Ranking) -> str:
    count = ranking.candidates[0].parameters
    if count < ranking.problem.distinct_places:
        return ""
    return (
        f"The data are at only {count} places, so almost any curve of {count} parameters "
        "fits as well as the first."
    )


def _copied_rows(ranking: Ranking) -> str:
    rows = ranking.problem.thinned
    places = len(np.unique(np.column_stack(rows.inputs), axis=0))
    points = len(np.unique(np.column_stack([*rows.inputs, rows.y]), axis=0))
    if points > places or 2 * places > len(rows) or ranking.candidates[0].is_exact:
        return ""
    return "Rows at the same X are exact copies, which overstates the evidence: keep one of each."


def far_rows(ranking: Ranking) -> Indices:
    """Return the table's rows that lie far from the others, and on which the ranking may rest."""
    best = ranking.candidates[0]
    places = _spikes(best)
    aside = set_aside(best)
    if best.score - aside.score > max(LEAST_GAIN, LEAST_GAIN_A_ROW * len(ranking.problem)):
        places = np.union1d(places, aside.places)
    return ranking.problem.rows[places]


def _far_rows(ranking: Ranking) -> str:
    rows = far_rows(ranking)
    if not rows.size:
        return ""
    return (
        f"The ranking may rest on {named_rows(rows, len(rows))}, far from the others. "
        "Leave out any that is a mistake, and search again."
    )


def _spikes(candidate: Candidate) -> Indices:
    """Return the places of single rows to which a candidate of one predictor darts out."""
    problem = candidate.problem
    if len(problem.inputs) > 1 or not 5 <= len(problem) <= ROWS_CHECKED:
        return np.zeros(0, int)
    order = np.argsort(problem.inputs[0], kind="stable")
    steps = np.diff(candidate.values_at(problem.inputs[0][order]))
    before, out, back, after = np.lib.stride_tricks.sliding_window_view(steps, 4).T
    noise = np.sqrt(candidate.rss / len(problem) / problem.weights[order[2:-2]])
    usual = np.maximum.reduce([np.abs(before), np.abs(after), noise])
    is_alone = np.diff(problem.inputs[0][order]) > 0
    is_spike = (out * back < 0) & (np.minimum(np.abs(out), np.abs(back)) > SPIKE * usual)
    return np.asarray(order[2:-2][is_spike & is_alone[1:-2] & is_alone[2:-1]])


def uneven_noise(ranking: Ranking) -> str:
    """Say if the residuals are not the even, independent noise that is assumed."""
    problem = ranking.problem.sample(ROWS_CHECKED)
    best = ranking.candidates[0]
    if best.is_exact:
        return ""
    fitted = best.values_at(*problem.inputs)
    residuals = (problem.y - fitted) * np.sqrt(problem.weights)
    for x in problem.inputs:
        # Rows at the same x are shuffled, since their order in the table means nothing here.
        along = residuals[np.lexsort((np.random.default_rng(0).random(len(x)), x))]
        # Ranks show a broad pattern despite outliers, and values show one of a few rows.
        if any(_are_related(one[1:], one[:-1]) for one in (_ranks(along), along)):
            return (
                "Even the first leaves a pattern in its residuals, so none may be the true model."
            )
    if _are_related(_ranks(np.abs(fitted)), _ranks(np.abs(residuals))):
        return GROWING_NOISE
    return ""


def _ranks(values: Floats) -> Floats:
    """Return each value's rank among the distinct values."""
    return np.unique(values, return_inverse=True)[1].astype(float)


def _are_related(one: Floats, other: Floats) -> bool:
    """Say whether two sequences rise together beyond chance."""
    return bool(np.asarray(np.corrcoef(one, other))[0, 1] * np.sqrt(len(one)) > BEYOND_CHANCE)


def _wrong_sigmas(ranking: Ranking) -> str:
    best = ranking.candidates[0]
    if not ranking.problem.known_sigmas or best.is_exact:
        return ""
    freedom = len(ranking.problem) - best.parameters
    ratio = np.sqrt(best.rss / freedom)
    scatter = f"The rows scatter about the first by {short(ratio, 2)} times their σ."
    if ratio > SIGMA_FACTOR and chdtrc(freedom, best.rss) < UNLIKELY:
        return f"{scatter} Either σ is too small, or no candidate is the true model."
    if ratio < 1 / SIGMA_FACTOR and chdtr(freedom, best.rss) < UNLIKELY:
        return f"{scatter} A σ that is too large hides a relation: try the search without it."
    return ""


_CHECKS: tuple[Callable[[Ranking], str], ...] = (
    _pole,
    _trend,
    _too_few_places,
    _copied_rows,
    _far_rows,
    uneven_noise,
    _wrong_sigmas,
)
