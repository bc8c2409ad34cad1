"""Joins a frame and a request into a model, and checks the request's parameters against it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import any_of
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import suggestion
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet, Role
from regstudio.fitting.model.penalty import penalties_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.curves import with_rules_of_curves
from regstudio.fitting.resolve.noise import with_rules_of_spread
from regstudio.fitting.resolve.values import family_for_response
from regstudio.models.spread import names_apart, parse_spread, spread_parameters

BY_NAME = ("start", "fix", "bounds")
"""The options that give a value for each parameter that they name."""


def model_of(frame: ModelFrame, spec: FitSpec) -> Model:
    """Return the model of a frame, under a request that is of the same text and family."""
    _check_names(frame, spec)
    noise = noise_names(frame.coefficient_names, spec, frame.table)
    parameters = _parameters_of(frame, spec, noise)
    return Model(
        **vars(replace(spec.estimator, family=family_for_response(frame, spec))),
        spec=spec,
        frame=frame,
        parameters=parameters,
        noise_names=noise,
        penalties=penalties_of(frame, spec.estimator, parameters, spec.strength),
    )


def noise_names(coefficients: Sequence[str], spec: FitSpec, table: Table) -> dict[str, str]:
    """Give each noise parameter that is estimated a name that no coefficient has."""
    if spec.spread:
        tree = parse_spread(spec.spread, table, spec.spread_columns)
        return names_apart(spread_parameters(tree), coefficients)
    if not spec.estimator.by_likelihood or spec.sigma:
        return {}
    return names_apart(spec.estimator.family.noise, coefficients)


def parameter_names(frame: ModelFrame, spec: FitSpec) -> list[str]:
    """Return the names of the coefficients, and then those of the noise."""
    coefficients = frame.coefficient_names
    return [*coefficients, *noise_names(coefficients, spec, frame.table).values()]


def derivable_names(frame: ModelFrame, spec: FitSpec) -> list[str]:
    """Return the parameters that have a covariance, which is all but a Gaussian's σ."""
    if spec.estimator.by_squares:
        return frame.coefficient_names
    return parameter_names(frame, spec)


def as_requested(names: list[str], spec: FitSpec) -> ParameterSet:
    """Return the parameters with the user's bounds, fixed values and starts, and none of ours."""
    parameters = ParameterSet.unconstrained(names)
    for place, name in enumerate(names):
        if name in spec.bounds or name in spec.fix or name in spec.start:
            limits = _limits_and_start(name, spec)
            parameters.lower[place], parameters.upper[place], parameters.start[place] = limits
    return parameters


def _limits_and_start(name: str, spec: FitSpec) -> tuple[float, float, float]:
    """Return the lower bound, the upper bound and the start that a request gives a parameter."""
    low, high = spec.bounds.get(name, (None, None))
    lower = -math.inf if low is None else float(low)
    upper = math.inf if high is None else float(high)
    start = float(spec.fix.get(name, spec.start.get(name, math.nan)))
    if start < lower or start > upper:
        raise InputError(
            f"{name} is set to {start:g}, outside its bounds of {lower:g} to {upper:g}."
        )
    return (start, start, start) if name in spec.fix else (lower, upper, start)


def _check_names(frame: ModelFrame, spec: FitSpec) -> None:
    known = dict.fromkeys(parameter_names(frame, spec))
    for option in BY_NAME:
        for name in getattr(spec, option):
            if name not in known:
                what = "a column, not" if name in frame.table.by_name else "not"
                hint = suggestion(str(name), known, "parameters")
                raise InputError(f"{option} names {name}, which is {what} a parameter. {hint}")


def _parameters_of(frame: ModelFrame, spec: FitSpec, noise: Mapping[str, str]) -> ParameterSet:
    family = spec.estimator.family
    coefficients = frame.coefficient_names
    names = [*coefficients, *noise.values()]
    noise_role = Role.RESIDUAL_SD if family.reduces_to_squares else Role.NOISE

    # The family speaks of its scores. Between groups, one score has a parameter for each.
    by_score = {
        score: predictor.names
        for score, predictor in zip(family.scores, frame.predictors, strict=True)
    }
    by_score |= {score: [name] for score, name in noise.items()}
    positive = {name for score in family.positive for name in by_score.get(score, ())}
    if frame.spread and frame.spread.scale:
        positive.add(noise[frame.spread.scale])
    limits = family.limits(frame.ungrouped.data)

    parameters = replace(
        as_requested(names, spec),
        roles=np.array(
            [Role.COEFFICIENT.value] * len(coefficients) + [noise_role.value] * len(noise)
        ),
        positive=np.array([name in positive for name in names]),
        limits={name: limit for score, limit in limits.items() for name in by_score[score]},
    )
    if frame.statement.components:
        parameters = with_rules_of_curves(parameters, frame)
    if frame.spread:
        parameters = with_rules_of_spread(parameters, frame.spread, noise)
    return _within_limits(parameters)


def _within_limits(parameters: ParameterSet) -> ParameterSet:
    """Add the family's own bounds, which yield to whatever the user gave."""
    if not any_of(parameters.positive):
        return parameters
    lower = np.where(parameters.positive, np.maximum(parameters.lower, 0), parameters.lower)
    upper = parameters.upper.copy()
    for index in np.flatnonzero(parameters.positive).tolist():
        name = parameters.names[index]
        start = parameters.start[index]
        if (least := np.fmin(start, upper[index])) <= 0:
            raise InputError(f"{name} must be positive, not {least:g}.")
        if limit := parameters.limits.get(name):
            if lower[index] == 0 and limit.low < upper[index]:
                lower[index] = np.fmin(limit.low, start)
            if upper[index] == np.inf and limit.high > lower[index]:
                upper[index] = np.fmax(limit.high, start)
    return replace(parameters, lower=lower, upper=upper)
