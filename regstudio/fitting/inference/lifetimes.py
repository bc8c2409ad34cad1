"""The percentiles of a fit of lifetimes, and the levels by which those and its curves are given."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.order import distinct
from regstudio.data.table import Column
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.derived import Derived
from regstudio.fitting.inference.prediction import continuous_predictors, typical_text, varied
from regstudio.fitting.model.model import Model
from regstudio.models.families.family import Scores
from regstudio.models.grouped import in_group
from regstudio.models.left_sides.censored import INTERVAL, LIFETIME
from regstudio.models.left_sides.registry import left_side_of
from regstudio.models.predictors.row_function import RowFunction

PERCENTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
AT_EACH_LEVEL = ("p10", "median", "p90")
"""The fewer percentiles that are given where each of several levels has its own."""
MAX_STRATA = 6
STEP = 1e-3
"""The step of a central difference, in a parameter's standard errors with the others held."""


class Strata(NamedTuple):
    """A predictor that has few values, and those values."""

    column: Column
    levels: Floats


def is_of_lifetimes(model: Model) -> bool:
    """Say whether a model's result is a censored distribution more than it is a curve."""
    form = left_side_of(model.frame.statement.response).form
    if model.family.distribution:
        return model.family.is_censored
    return form is LIFETIME or (form is INTERVAL and model.family.center != "mean")


def strata_of(fit: Fit) -> Strata | None:
    """Return the first predictor that has few values. Groups come first, and then categories."""
    frame = fit.frame
    continuous = continuous_predictors(fit)
    groups = [frame.sharing.groups.label] if frame.sharing else []
    for name in groups or sorted(frame.statement.predictors, key=continuous.__contains__):
        column = frame.table.by_name[name]
        levels = distinct(column.values[frame.rows].__getitem__, len(frame))
        if len(levels) <= MAX_STRATA:
            return Strata(column, levels)
    return None


def scores_at(model: Model, predictors: list[RowFunction], theta: Floats) -> Scores:
    """Return the family's scores as `[..., row]`, from the model's predictors at any rows."""
    places_of = model.parameters.places_of
    values = [one.values(theta[..., places_of(one.names)]) for one in predictors]
    if model.family.distribution:
        return dict(zip(model.family.scores, values, strict=True))
    noise = {key: theta[..., places_of([name])] for key, name in model.noise_names.items()}
    return {"mean": model.link.inverse(values[0]), **noise}


def gradient_of(function: Callable[[Floats], Floats], fit: Fit, theta: Floats) -> Floats:
    """Return the derivatives of a function that takes a stack of θ, as `[..., parameter]`."""
    sizes = fit.linearization.sizes
    steps = np.where(sizes > 0, STEP / np.where(sizes > 0, sizes, 1), 1e-6)
    steps = np.where(fit.parameters.positive, np.minimum(steps, 1e-4 * theta), steps)
    changes = function(theta + np.diag(steps)) - function(theta - np.diag(steps))
    return np.asarray(np.moveaxis(changes, 0, -1) / (2 * steps))


class Percentile(Derived):
    """The value that a share of the responses lie below, at one row of predictors."""

    is_tested = False

    def __init__(self, name: str, share: float, fit: Fit, predictors: list[RowFunction]) -> None:
        self.name = name
        self.places = list(range(len(fit.parameters)))
        self.is_positive = fit.family.support.ends == (0, np.inf)
        self._share = share
        self._fit = fit
        self._predictors = predictors

    def value(self, theta: Floats) -> Floats:
        theta = np.where(np.isnan(theta), 0.0, theta)  # a redundant parameter adds nothing
        scores = scores_at(self._fit.model, self._predictors, theta)
        values = self._fit.family.quantile(self._share, scores, np.ones(1))
        return values.reshape(theta.shape[:-1])

    def gradient(self, theta: Floats) -> Floats:
        return np.apply_along_axis(partial(gradient_of, self.value, self._fit), -1, theta)

    def divisors(self) -> list[Derived]:
        return []


def after_percentiles(quantities: list[Derived], fit: Fit) -> list[Derived]:
    """Put the percentiles before the other derived quantities, unless the user has their names."""
    taken = {*fit.parameters.names, *fit.spec.derive}
    own = {one.name: one for one in _percentiles(fit) if one.name not in taken}
    return [*own.values(), *(one for one in quantities if one.name not in own)]


def percentile_notes(fit: Fit) -> Iterator[Note]:
    """Say for which values of the predictors the percentiles are, if there are predictors."""
    if not _has_percentiles(fit):
        return
    strata = strata_of(fit)
    shown = strata.column.name if strata else None
    held = [name for name in fit.frame.statement.predictors if name != shown]
    parts = [f"for each value of {shown}"] if shown and not fit.frame.sharing else []
    if held and fit.frame.within:
        parts.append(f"at the group's own mean, or first level, of {listed(held)}")
    elif held:
        parts.append("at " + listed([f"{name} = {typical_text(fit, name)}" for name in held]))
    if parts:
        yield Note("percentiles-at", f"The percentiles are {', '.join(parts)}.")


def _has_percentiles(fit: Fit) -> bool:
    if not (is_of_lifetimes(fit.model) and fit.converged):
        return False
    return fit.frame.sharing is None or strata_of(fit) is not None


def _percentiles(fit: Fit) -> Iterator[Percentile]:
    if not _has_percentiles(fit):
        return
    frame = fit.frame
    rows = {"": {frame.statement.columns[0]: 0.0}}  # any column, so that there is a row
    if strata := strata_of(fit):
        column = strata.column
        rows = {in_group("", column.show(one)): {column.name: one} for one in strata.levels}
    for name in AT_EACH_LEVEL if strata else PERCENTILES:
        for suffix, given in rows.items():
            scope = frame.scope_for(varied(fit, given))
            predictors = [predictor.over(scope) for predictor in frame.predictors]
            yield Percentile(name + suffix, PERCENTILES[name], fit, predictors)
