"""Fits side by side. Only those of the same rows and response are ranked against each other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.inference.nested import NestedTest, nested_test
from regstudio.fitting.inference.statistics import estimated_count
from regstudio.fitting.run import Status
from regstudio.fitting.summary import Summary
from regstudio.models.forms import Form
from regstudio.studies.nesting import Nesting, nesting
from regstudio.studies.validation import cross_validated

SEED = 0


@dataclass(frozen=True)
class Standing:
    """NaN is undefined."""

    name: str
    league: int = 0
    """The number of the set of fits that it is ranked in; 0 for none."""
    n: int = 0
    parameters: int = 0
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


def compare(results: Mapping[str, Summary | str], progress: Progress) -> list[Standing]:
    """A text stands for a fit that could not be made, and says why."""
    fitted = {name: one for name, one in results.items() if isinstance(one, Summary)}
    standings = {
        name: Standing(name, remark=f"No fit. {one}")
        for name, one in results.items()
        if isinstance(one, str)
    }
    for number, (name, summary) in enumerate(fitted.items()):
        progress.report("Cross-validating", number / len(fitted))
        standings[name] = _alone(name, summary, progress)
    leagues = _leagues({name: one for name, one in fitted.items() if not standings[name].remark})
    for number, league in enumerate(leagues, 1):
        first = next(iter(leagues[0]))
        reason = _difference(next(iter(league.values())), fitted[first])
        remark = f"Not ranked against {first}: {reason}." * (number > 1)
        for one in _ranked([standings[name] for name in league], league, progress):
            remarks = " ".join(filter(None, [remark, one.remark]))
            standings[one.name] = replace(one, league=number * (len(league) > 1), remark=remarks)
    return [standings[name] for name in results]


def _alone(name: str, summary: Summary, progress: Progress) -> Standing:
    size = sum(map(estimated_count, summary.fits))
    if not summary.converged:
        failing = [one.level for one in summary.groups if one.status is not Status.CONVERGED]
        where = f" for {listed(failing)}" * bool(summary.whole)
        return Standing(
            name, 0, summary.rows, size, remark=f"Not ranked: it has not converged{where}."
        )
    aicc, bic = (summary.statistics.get(key, math.nan) for key in ("aicc", "bic"))
    error, remark = cross_validated(summary, SEED, progress), ""
    if math.isnan(bic):
        cause = "it is fitted by the MSE" if summary.spec.has_uneven_noise else "it is exact"
        remark = f"Not ranked: {cause}, so it has no likelihood."
    errors = (math.nan, error) if summary.spec.is_density else (error, math.nan)
    return Standing(
        name, 0, summary.rows, size, aicc, math.nan, bic, math.nan, *errors, remark=remark
    )


def _leagues(fitted: Mapping[str, Summary]) -> list[dict[str, Summary]]:
    """The largest first."""
    leagues: list[dict[str, Summary]] = []
    for name, summary in fitted.items():
        alike = (one for one in leagues if not _difference(summary, next(iter(one.values()))))
        if (league := next(alike, None)) is None:
            leagues.append(league := {})
        league[name] = summary
    return sorted(leagues, key=len, reverse=True)


def _difference(one: Summary, other: Summary) -> str:
    """Why two likelihoods are not of the same thing, if they are not."""
    first, second = one.fit.sample, other.fit.sample
    if Form.LIKELIHOOD in (one.spec.form, other.spec.form):
        if one.spec.form is not other.spec.form or {*first.model.columns} - {one.spec.by} != {
            *second.model.columns
        } - {other.spec.by}:
            return "a typed likelihood is compared only with typed ones of the same columns"
    elif first.response.label != second.response.label:
        return f"its response is {first.response.label}, not {second.response.label}"
    own, others = _frequencies(one), _frequencies(other)
    if not np.array_equal(own > 0, others > 0):
        return f"it uses other rows ({one.rows:,} against {other.rows:,})"
    if not np.array_equal(own, others):
        return "its rows stand for other numbers of observations"
    if _is_discrete(one) != _is_discrete(other):
        return "a probability of counts or classes cannot be compared with a density"
    return ""


def _frequencies(summary: Summary) -> Floats:
    counts = np.zeros(len(summary.fit.sample.table))
    for fit in summary.fits:
        counts[fit.sample.rows] = fit.sample.frequencies
    return counts


def _is_discrete(summary: Summary) -> bool:
    sample = summary.fit.sample.ungrouped
    return bool(sample.classes) or (sample.distribution or sample.family).support.discrete


def _ranked(
    standings: Sequence[Standing], league: Mapping[str, Summary], progress: Progress
) -> list[Standing]:
    if len(standings) == 1:
        return list(standings)
    by_aicc, by_bic = (
        _weights([getattr(one, key) for one in standings]) for key in ("aicc", "bic")
    )
    return [
        _tested(replace(one, aicc_weight=first, bic_weight=second), standings, league, progress)
        for one, first, second in zip(standings, by_aicc, by_bic, strict=True)
    ]


def _weights(criteria: list[float]) -> list[float]:
    """Akaike's: exp(−Δ/2), as shares of their sum."""
    values = np.array(criteria)
    relative = np.exp((np.fmin.reduce(values) - values) / 2)
    return list((relative / (np.nansum(relative) or 1)).tolist())


def _tested(
    standing: Standing,
    rivals: Sequence[Standing],
    league: Mapping[str, Summary],
    progress: Progress,
) -> Standing:
    larger = league[standing.name]
    smaller = (one for one in rivals if one.parameters < standing.parameters)
    for rival in sorted(smaller, key=lambda one: (-one.parameters, one.bic)):
        progress.report("Looking for nested pairs")
        test = nested_test(league[rival.name].fits, larger.fits)
        if (
            test.df > 0
            and (found := nesting(league[rival.name], larger, progress)) is not Nesting.NONE
        ):
            remark = "The smaller model lies at an edge of this one, so p is only a guide."
            return replace(
                standing,
                against=rival.name,
                test=test,
                remark=remark * (found is Nesting.AT_AN_EDGE),
            )
    return standing
