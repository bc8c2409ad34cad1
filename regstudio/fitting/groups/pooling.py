"""From the groups' results to the whole, and from a joint result to each group's."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.groups.separate import BY_NAME, samples_of
from regstudio.fitting.inference.derived import Derived, parse_derived
from regstudio.fitting.inference.parameters import Parameter
from regstudio.fitting.inference.statistics import criteria, estimated_count, ratio
from regstudio.fitting.inference.tests import TermTest
from regstudio.fitting.sample import Sample
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.summary import Group, Summary
from regstudio.models.grouped import in_group

ADDITIVE = ("rss", "residual_df", "log_likelihood", "deviance", "chi_squared")


def interleaved(groups: Sequence[Group], kind: str) -> list[Parameter]:
    """Each parameter or derived quantity for all groups, then the next. One that a group lacks is
    undefined there."""
    found = [{one.name: one for one in getattr(group.summary, kind, ())} for group in groups]
    return [
        replace(own.get(name, Parameter(name, math.nan)), name=in_group(name, group.level))
        for name in dict.fromkeys(name for own in found for name in own)
        for group, own in zip(groups, found, strict=True)
    ]


def pooled_terms(groups: Sequence[Group]) -> list[TermTest]:
    return [
        replace(test, term=in_group(test.term, group.level))
        for group in groups
        for test in (group.summary.terms if group.summary else ())
    ]


def pooled_statistics(sample: Sample, parts: Sequence[Summary]) -> dict[str, float]:
    """Each group keeps its own noise level in the likelihood."""
    keys = [key for key in ADDITIVE if key in parts[0].statistics]
    sums = {key: sum(part.statistics[key] for part in parts) for key in keys}
    count = sum(part.fit.sample.observations for part in parts)
    if "rss" in sums:
        sums["mse"] = sums["rss"] / count
    if "r_squared" in parts[0].statistics:
        used = np.isin(sample.rows, np.concatenate([part.fit.sample.rows for part in parts]))
        weights = np.zeros(len(sample.table))
        for part in parts:
            weights[part.fit.sample.rows] = part.fit.sample.weights
        whole = replace(sample, weights=weights[sample.rows]).take(np.flatnonzero(used))
        sums["r_squared"] = 1 - ratio(sums["rss"], whole.total)
    if "residual_sd" in parts[0].statistics:
        sums["residual_sd"] = math.sqrt(ratio(sums["rss"], sums["residual_df"]))
    if "chi_squared" in sums:
        sums["reduced_chi_squared"] = ratio(sums["chi_squared"], sums["residual_df"])
    if "log_likelihood" in sums:
        sums |= criteria(sums["log_likelihood"], sum(estimated_count(p.fit) for p in parts), count)
    return sums


def pooled_notes(groups: Sequence[Group], spec: FitSpec) -> Iterator[Note]:
    """What several groups say alike is said once."""
    said: dict[tuple[str, str], list[tuple[str, Note]]] = {}
    for group in groups:
        failure = Note("group-failed", f"Not fitted. {group.trouble}")
        for note in group.summary.notes if group.summary else [failure]:
            said.setdefault((note.code, note.message), []).append((group.level, note))
    for alike in sorted(said.values(), key=lambda alike: alike[0][1].code != "group-failed"):
        levels, note = [level for level, _ in alike], alike[0][1]
        remedy = note.remedy and _for_groups(note.remedy, levels, spec)
        yield Note(note.code, f"{listed(levels)}: {note.message}", remedy)


def _for_groups(remedy: Remedy, levels: list[str], spec: FitSpec) -> Remedy | None:
    """A start concerns only these groups. One group's fixes and bounds are not the request's."""
    options: dict[str, Any] = dict(remedy.options)
    if start := options.get("start"):
        own = {in_group(name, level): value for name, value in start.items() for level in levels}
        options["start"] = {**spec.start, **own}
    return None if options.keys() & set(BY_NAME[1:]) else replace(remedy, options=options)


def across_groups(
    groups: Sequence[Group], texts: Mapping[str, str], spec: FitSpec
) -> list[Parameter]:
    """Quantities such as the ratio of two groups' parameters. The groups are independent, so their
    variances add, and the degrees of freedom are Satterthwaite's."""
    fits = {group.level: group.summary.fit for group in groups if group.summary}
    own = next(iter(fits.values())).problem.misfit.names
    names = [in_group(name, group.level) for group in groups for name in own]
    theta = np.full((len(groups), len(own)), np.nan)
    for values, group in zip(theta, groups, strict=True):
        if group.summary:
            values[:] = group.summary.fit.path[-1, : len(own)]
    quantities = [Derived(name, parse_derived(text, names), names) for name, text in texts.items()]
    return [_across(one, theta, [fits.get(g.level) for g in groups], spec) for one in quantities]


def _across(quantity: Derived, theta: Floats, fits: list[Fit | None], spec: FitSpec) -> Parameter:
    value, slopes = float(quantity.value(theta.ravel())), quantity.slopes(theta.ravel())
    variance = spread = 0.0
    for fit, own in zip(fits, slopes.reshape(theta.shape), strict=True):
        if own.any():
            direction = fit.tangent.direction_of(own) if fit and np.isfinite(own).all() else None
            if fit is None or fit.uncertainty is None or direction is None:
                return Parameter(quantity.name, value)
            part = float(np.sum((direction @ fit.uncertainty.spread) ** 2))
            variance, spread = variance + part, spread + part**2 / fit.uncertainty.df
    df, error = variance**2 / spread if spread else math.inf, math.sqrt(variance)
    reach, statistic = (
        -float(special.stdtrit(df, (1 - spec.level) / 2)) * error,
        ratio(value, error),
    )
    p_value = 2 * float(special.stdtr(df, -abs(statistic)))
    return Parameter(quantity.name, value, error, statistic, p_value, value - reach, value + reach)


def groups_within(fit: Fit) -> Iterator[Group]:
    """Each group's share of a joint fit."""
    sharing = fit.sample.sharing
    assert sharing
    for level, part in zip(
        sharing.groups.levels, samples_of(fit.sample, sharing.groups), strict=True
    ):
        if fit.spec.is_density:
            each = part.as_predictor().values(fit.path[-1])
            statistics = {"log_likelihood": float(part.weights @ each)}
        else:
            rss = float(
                part.weights @ fit.residuals[np.searchsorted(fit.sample.rows, part.rows)] ** 2
            )
            statistics = {"mse": ratio(rss, part.observations), "rss": rss}
            if len(part) and not part.family.variance:
                statistics["r_squared"] = 1 - ratio(rss, part.total)
        yield Group(level, len(part), fit.status, statistics)
