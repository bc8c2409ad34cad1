"""Fits side by side.

Likelihoods can be compared only if they are of the same rows and the same response. The fits for
which that holds form a comparison set, and each is ranked within its set.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.scope import with_ingredients
from regstudio.expressions.tree import names
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.diagnosis.penalty import is_too_flexible
from regstudio.fitting.inference.nested import NestedTest, boundary_test, nested_test
from regstudio.fitting.inference.statistics import estimated_count
from regstudio.fitting.result import FitResult
from regstudio.fitting.solving.cross_validation import HELD_OUT_WHOLE
from regstudio.models.factors import Quantity
from regstudio.studies.nesting import Nesting, limit_count, nesting
from regstudio.studies.validation import cross_validated

SEED = 0
KEEPS_ITS_WEIGHTS = (
    "Its folds keep the weights of the whole fit, so its CV error may be a few percent too low."
)
NO_FOLDS = "Not cross-validated: some fold cannot be predicted from the other rows."
NOR_THE_ERRORS = "Nor can their CV errors be compared."
BOUNDARY = "The smaller model's noise is at the limit of this one's, and p allows for that."
SAME_FIT = 1e-4
"""How far two runs to one minimum may differ: in BIC, and in each residual as a share of all."""


@dataclass(frozen=True)
class ComparisonRow:
    """How one fit compares with the others. What is undefined is NaN."""

    name: str
    comparison_set: int = 0
    """The number of the set of fits that it is ranked in, or 0 for none."""
    n: int = 0
    parameters: float = 0
    """The number that AIC counts, which under a penalty is the effective one."""
    aicc: float = math.nan
    aicc_weight: float = math.nan
    bic: float = math.nan
    bic_weight: float = math.nan
    cv_mse: float = math.nan
    cv_log_loss: float = math.nan
    against: str | None = None
    """The largest of the fits that are special cases of this one."""
    test: NestedTest | None = None
    remark: str = ""

    @property
    def is_cross_validated(self) -> bool:
        """Whether the fit has a cross-validated error of either kind."""
        return not (math.isnan(self.cv_mse) and math.isnan(self.cv_log_loss))

    def to_dict(self) -> dict[str, Any]:
        """Return the row under the keys of the exports, which call the comparison set `league`."""
        keys = {"comparison_set": "league"}
        return {keys.get(key, key): value for key, value in asdict(self).items()}


def compare(results: Mapping[str, FitResult | str], progress: Progress) -> list[ComparisonRow]:
    """Return a row for each fit. A text stands for a fit that could not be made, and says why."""
    rows: dict[str, ComparisonRow] = {}
    rankable: dict[str, FitResult] = {}
    for number, (name, result) in enumerate(results.items()):
        progress.report("Cross-validating", number / len(results))
        if isinstance(result, str):
            rows[name] = ComparisonRow(name, remark=f"No fit. {result}")
            continue
        rows[name] = _alone(name, result, progress)
        if not rows[name].remark:
            rankable[name] = result

    sets = _comparison_sets(rankable)
    for number, members in enumerate(sets, 1):
        remarks = []
        if number > 1:
            first = next(iter(sets[0]))
            reason = _difference(next(iter(members.values())), rankable[first])
            remarks.append(f"Not ranked against {first}: {reason}.")
        for row in _ranked([rows[name] for name in members], members, progress):
            remark = " ".join([*remarks, row.remark]).strip()
            shown_number = number if len(members) > 1 else 0
            rows[row.name] = replace(row, comparison_set=shown_number, remark=remark)
    fitted = {name: one for name, one in results.items() if not isinstance(one, str)}
    leaders = [next(iter(members)) for members in sets]
    leaders += [name for name in fitted if rows[name].is_cross_validated]
    for name, result in fitted.items():
        row = rows[name]
        remarks = [row.remark]
        if row.is_cross_validated and (reason := _other_data(result, fitted[leaders[0]])):
            in_full = f"Its CV error cannot be compared with that of {leaders[0]}: {reason}."
            remarks.append(NOR_THE_ERRORS if name in rankable else in_full)
        remarks += _remarks_on_folds(row, result)
        rows[name] = replace(row, remark=" ".join(remarks).strip())
    return list(rows.values())


def _remarks_on_folds(row: ComparisonRow, result: FitResult) -> Iterator[str]:
    """Say what is unusual about a fit's folds, or why it has no cross-validated error."""
    if result.fit.frame.is_tabulated:
        yield HELD_OUT_WHOLE
    if row.is_cross_validated and result.fit.frame.weights_follow_the_fit:
        yield KEEPS_ITS_WEIGHTS
    if not (math.isnan(row.bic) or row.is_cross_validated):
        yield NO_FOLDS


def _alone(name: str, result: FitResult, progress: Progress) -> ComparisonRow:
    """Return what can be said of a fit without the others. A remark keeps it from being ranked."""
    row = ComparisonRow(name, n=result.rows, parameters=sum(map(estimated_count, result.fits)))
    if not result.converged:
        failing = [one.level for one in result.groups if not one.status.is_success]
        where = f" for {listed(failing)}" if result.whole else ""
        return replace(row, remark=f"Not ranked: it has not converged{where}.")

    statistics = result.statistics
    row = replace(row, aicc=statistics.get("aicc", math.nan), bic=statistics.get("bic", math.nan))
    if math.isnan(row.bic):
        cause = "it is exact" if result.fit.model.has_likelihood else "it is fitted by the MSE"
        row = replace(row, remark=f"Not ranked: {cause}, so it has no likelihood.")
    if any(map(is_too_flexible, result.fits)):
        remark = "Not ranked: its effective df exceed half its rows, so go by its CV error."
        row = replace(row, remark=remark)
    if result.fit.frame.network:
        remark = "Not ranked: a network has no AIC or BIC, so go by its cross-validated error."
        count = sum(int(fit.parameters.free.sum()) for fit in result.fits)
        row = replace(row, parameters=count, remark=remark)
    error = cross_validated(result, SEED, progress)
    if result.fit.family.has_residuals:
        return replace(row, cv_mse=error)
    return replace(row, cv_log_loss=error)


def _comparison_sets(results: Mapping[str, FitResult]) -> list[dict[str, FitResult]]:
    """Divide the fits into those that can be compared with each other, the largest set first."""
    sets: list[dict[str, FitResult]] = []
    for name, result in results.items():
        for members in sets:
            if not _difference(result, next(iter(members.values()))):
                members[name] = result
                break
        else:
            sets.append({name: result})
    return sorted(sets, key=len, reverse=True)


def _difference(one: FitResult, other: FitResult) -> str:
    """Say why two likelihoods are not of the same thing. The text is empty if they are."""
    if reason := _other_data(one, other):
        return reason
    if _errors_in_x(one) != _errors_in_x(other):
        return "its likelihood is of other errors in X"
    if _weights_from_y(one) != _weights_from_y(other):
        return "their weights differ, and weights that are made from Y bias a likelihood"
    if one.fit.family.support.discrete != other.fit.family.support.discrete:
        return "a probability of counts or classes cannot be compared with a density"
    return ""


def _other_data(one: FitResult, other: FitResult) -> str:
    """Say why two fits are not of the same observations. The text is empty if they are."""
    if one.fit.family.has_response and other.fit.family.has_response:
        label = one.fit.frame.response.label
        if label != other.fit.frame.response.label:
            return f"its response is {label}, not {other.fit.frame.response.label}"
    elif one.fit.family is not other.fit.family or _own_columns(one) != _own_columns(other):
        return "a typed likelihood is compared only with typed ones of the same columns"

    frequencies = _frequencies(one)
    other_frequencies = _frequencies(other)
    if not np.array_equal(frequencies > 0, other_frequencies > 0):
        return f"it uses other rows ({one.rows:,} against {other.rows:,})"
    if not np.array_equal(frequencies, other_frequencies):
        return "its rows stand for other numbers of observations"
    if not np.array_equal(one.is_censored, other.is_censored):
        return "other rows of it are censored"
    return ""


def _weights_from_y(result: FitResult) -> Quantity | None:
    """Return the weights or the known σ if they are computed from the response, as 1/y² is.

    The Gaussian formula is then no density of y. It flatters a fit, the more so the noisier y is.
    """
    frame = result.fit.frame
    weighting = frame.weighting
    if weighting is None or weighting.are_trials or weighting.are_frequencies:
        return None
    of_weights = with_ingredients(frame.table, names(weighting.quantity.shown))
    of_response = with_ingredients(frame.table, names(frame.response.shown))
    measured = {name for name in of_response if not frame.table.by_name[name].formula}
    return weighting.quantity if measured and measured <= of_weights else None


def _errors_in_x(result: FitResult) -> dict[str, object]:
    errors = result.fit.frame.x_errors
    return dict(errors.quantities) if errors else {}


def _own_columns(result: FitResult) -> set[str]:
    return set(result.fit.frame.ungrouped.statement.columns) - {result.spec.by}


def _frequencies(result: FitResult) -> Floats:
    """Return how many observations each row of the table stands for in the fit."""
    counts = np.zeros(len(result.fit.frame.table))
    for fit in result.fits:
        counts[fit.frame.rows] = fit.frame.frequencies
    return counts


def _ranked(
    rows: Sequence[ComparisonRow], members: Mapping[str, FitResult], progress: Progress
) -> list[ComparisonRow]:
    if len(rows) == 1:
        return list(rows)
    distinct: list[ComparisonRow] = []
    repeats = []
    for row in rows:
        if original := next((one for one in distinct if _is_repeat(row, one, members)), None):
            remark = f"It is the same fit as {original.name}, so it has no weight of its own."
            repeats.append((row, remark))
        else:
            distinct.append(row)

    by_aicc = _akaike_weights([row.aicc for row in distinct])
    by_bic = _akaike_weights([row.bic for row in distinct])
    ranked = [
        _tested(replace(row, aicc_weight=first, bic_weight=second), distinct, members, progress)
        for row, first, second in zip(distinct, by_aicc, by_bic, strict=True)
    ]
    for row, remark in repeats:
        tested = _tested(row, distinct, members, progress)
        ranked.append(replace(tested, remark=f"{remark} {tested.remark}"))
    return ranked


def _is_repeat(row: ComparisonRow, other: ComparisonRow, members: Mapping[str, FitResult]) -> bool:
    """Say whether two fits are one, however each was written and whichever method found it."""
    if max(abs(row.parameters - other.parameters), abs(row.bic - other.bic)) > SAME_FIT:
        return False
    misses = _misses(members[row.name])
    other_misses = _misses(members[other.name])
    return bool(np.abs(misses - other_misses).max() <= SAME_FIT * np.abs(misses).max())


def _misses(result: FitResult) -> Floats:
    """Return the size of each row's residual or, in a fit that has none, its log-likelihood."""
    misses = np.zeros(len(result.fit.frame.table))
    for fit in result.fits:
        if fit.family.has_residuals:
            misses[fit.frame.rows] = np.abs(fit.residuals)
        else:
            misses[fit.frame.rows] = fit.model.log_likelihood.values(fit.best_theta)
    return misses


def _akaike_weights(criteria: list[float]) -> list[float]:
    """Return exp(−Δ/2) for each criterion, as a share of their sum."""
    values = np.array(criteria)
    relative = np.exp((np.fmin.reduce(values) - values) / 2)
    return list((relative / (np.nansum(relative) or 1)).tolist())


def _tested(
    row: ComparisonRow,
    rivals: Sequence[ComparisonRow],
    members: Mapping[str, FitResult],
    progress: Progress,
) -> ComparisonRow:
    """Add the test against the largest rival that is a special case of this fit, if any is."""
    larger = members[row.name]
    if larger.fit.model.is_penalized:
        return replace(row, remark="A penalized fit counts its effective df, and has no test.")
    plain = (rival for rival in rivals if not members[rival.name].fit.model.is_penalized)
    smaller = (rival for rival in plain if rival.parameters < row.parameters)
    for rival in sorted(smaller, key=lambda rival: (-rival.parameters, rival.bic)):
        progress.report("Looking for nested pairs")
        fits = members[rival.name].fits, larger.fits
        at_limit = limit_count(members[rival.name], larger)
        test = boundary_test(*fits, at_limit) if at_limit else nested_test(*fits)
        found = nesting(members[rival.name], larger, progress) if test.df > 0 else Nesting.NONE
        if found is Nesting.REGULAR:
            remark = BOUNDARY if at_limit else ""
            return replace(row, against=rival.name, test=test, remark=remark)
        if found is Nesting.AT_AN_EDGE:
            remark = "The smaller model lies at an edge of this one, so p is only a guide."
            return replace(row, against=rival.name, test=test, remark=remark)
    return row
