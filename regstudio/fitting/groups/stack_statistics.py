"""The statistics of all the members of a stack, as `inference/statistics.py` gives each alone."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.fitting.inference import lack_of_fit
from regstudio.fitting.inference.null_model import TOLERANCE, intercepts_of
from regstudio.fitting.inference.statistics import chi_squared_test, criteria, of_squares
from regstudio.fitting.inference.tests import TermTest
from regstudio.fitting.objective.stack_minimum import StackMinimum, minimum_of
from regstudio.fitting.uncertainty.stacked import StackUncertainty
from regstudio.models.families.family import FittedRows


def f_tests(label: str, count: int, walds: Floats, uncertainty: StackUncertainty) -> list[TermTest]:
    """Return each member's test that `count` coefficients are 0, given its Wald statistic."""
    if not count:
        return [TermTest(label, count)] * len(walds)
    if uncertainty.minimum.stack.model.refers_to_t:
        p_values = special.fdtrc(count, uncertainty.df, walds / count)
    else:
        p_values = special.chdtrc(count, walds)
    pairs = zip((walds / count).tolist(), p_values.tolist(), strict=True)
    return [TermTest(label, count, *pair) for pair in pairs]


def squares_statistics(uncertainty: StackUncertainty, estimated: int) -> Iterator[dict[str, float]]:
    """Yield the statistics of each member of a stack of least-squares fits."""
    minimum = uncertainty.minimum
    stack = minimum.stack
    frame = stack.model.frame
    rank = stack.directions.shape[1]
    variances = 1.0 if frame.known_sigmas else minimum.values / stack.counts
    log_weights = np.log(np.where(stack.present, stack.weights, 1)).sum(axis=1)
    constants = stack.counts * np.log(2 * math.pi * variances) - log_weights
    log_likelihoods = -(constants + minimum.values / variances) / 2
    walds = np.maximum(stack.total_squares - minimum.values, 0) / uncertainty.variances
    slopes = rank - frame.statement.centered if frame.has_terms else 0

    columns = (
        minimum.values,
        1 - minimum.values / stack.total_squares,
        log_likelihoods,
        stack.counts,
    )
    overalls = f_tests("", slopes, walds, uncertainty)
    tests = lack_of_fit.tests(frame, stack.places, stack.weights, minimum.values, rank)
    rows = zip(*(column.tolist() for column in columns), overalls, tests, strict=True)
    for rss, r_squared, log_likelihood, count, overall, of_replicates in rows:
        df = count - rank
        of_criteria = criteria(log_likelihood, estimated, count)
        yield {
            "mse": rss / count,
            "r_squared": r_squared,
            "log_likelihood": log_likelihood,
            "aic": of_criteria["aic"],
            **(chi_squared_test(rss, df, True) if frame.known_sigmas else {}),
            **of_criteria,
            "rss": rss,
            "residual_df": df,
            **of_squares(rss, r_squared, count - frame.statement.centered, df, overall),
            **of_replicates,
        }


def likelihood_statistics(
    uncertainty: StackUncertainty, members: list[FittedRows]
) -> Iterator[dict[str, float]]:
    """Yield the statistics of each member of a stack of likelihoods. Only a GLM has `members`."""
    minimum = uncertainty.minimum
    stack = minimum.stack
    family = stack.model.family
    estimated = stack.directions.shape[1]
    log_likelihoods = -minimum.values / 2
    counts = stack.observations.tolist()
    likelihoods = [
        {"log_likelihood": log_likelihood, **criteria(log_likelihood, estimated, count)}
        for log_likelihood, count in zip(log_likelihoods.tolist(), counts, strict=True)
    ]
    if not family.has_mean:
        yield from likelihoods
        return

    saturated = minimum.log_likelihoods_at(stack.y)
    null_means = _null_means(minimum)
    null = minimum.log_likelihoods_at(null_means)
    columns = (
        (stack.weights * (stack.y - minimum.means) ** 2).sum(axis=1),
        2 * (saturated - log_likelihoods),
        2 * (saturated - null),
        *_ratio_tests(minimum, null_means, null),
    )
    rows = zip(members, likelihoods, counts, *(one.tolist() for one in columns), strict=True)
    for member, likelihood, count, rss, lost, null_lost, statistic, p_value in rows:
        scale = family.deviance_scale(member.scores)
        yield {
            "deviance": lost * scale,
            "mse": rss / count,
            **likelihood,
            "rss": rss,
            "residual_df": member.residual_df,
            "null_deviance": null_lost * scale,
            "lr_statistic": statistic,
            "lr_p_value": p_value,
            **family.statistics(member),
        }


def fitted_members(uncertainty: StackUncertainty) -> list[FittedRows]:
    """Return what a GLM's family needs for its own statistics and notes, for each member."""
    minimum = uncertainty.minimum
    stack = minimum.stack
    if not stack.model.family.mean_sets_spread:
        return []
    rows = stack.model.frame.rows[stack.places]
    noise = {name: values[:, 0].tolist() for name, values in minimum.noise.items()}
    members = []
    for member, (count, df) in enumerate(
        zip(stack.counts, uncertainty.residual_df.tolist(), strict=True)
    ):
        own = np.s_[member, :count]
        scores = {"mean": minimum.means[own], **{name: noise[name][member] for name in noise}}
        df = int(df) if df == int(df) else df
        members.append(FittedRows(stack.y[own], stack.weights[own], scores, rows[own], df, False))
    return members


def _null_means(minimum: StackMinimum) -> Floats:
    """Return each member's mean under the model with no terms, as `[member, 1]`."""
    stack = minimum.stack
    if stack.model.frame.statement.centered:
        return stack.y_means
    return stack.model.link.inverse(np.zeros((len(stack), 1)))


def _ratio_tests(minimum: StackMinimum, means: Floats, null: Floats) -> tuple[Floats, Floats]:
    """Return the statistics and p-values of the tests of all terms, given the null's likelihood."""
    model = minimum.stack.model
    parameters = model.parameters
    df = int(parameters.is_coefficient.sum()) - model.frame.statement.centered
    if not (model.frame.has_terms and df):
        undefined = np.full(len(null), np.nan)
        return undefined, undefined
    if (parameters.is_noise & parameters.free).any():
        flat = np.where(intercepts_of(model), model.link.apply(means), 0.0)
        starts = np.where(parameters.is_coefficient, flat, minimum.theta)
        held = replace(minimum.stack, held=parameters.is_coefficient)
        refitted = minimum_of(held, starts, TOLERANCE)
        null = np.where(refitted.has_converged, -refitted.values / 2, np.nan)
    statistics = np.maximum(-minimum.values - 2 * null, 0.0)
    return statistics, np.asarray(special.chdtrc(df, statistics))
