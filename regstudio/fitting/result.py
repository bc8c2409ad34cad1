"""Everything that is reported about a request. Other packages reach a fit only through this."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.scope import scope_of
from regstudio.data.table import Table
from regstudio.feedback.notes import Note
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import Estimate, variance_inflation
from regstudio.fitting.inference.nested import NestedTest
from regstudio.fitting.inference.prediction import predict
from regstudio.fitting.inference.tests import TermTest
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.factors import Category
from regstudio.models.grouped import in_group, members_of
from regstudio.models.terms import MAX_PARAMETERS
from regstudio.optimizers.loop import Status

ALWAYS_LISTED = ("mse", "rss", "residual_sd", "r_squared", "log_likelihood", "aic")
"""The statistics that the JSON always has, as null where they do not apply."""


@dataclass(frozen=True, eq=False)
class GroupResult:
    """How one group fared."""

    level: str
    rows: int
    status: Status
    statistics: dict[str, float]
    result: "FitResult | None" = None
    """Its own result, if it was fitted by itself."""
    error: str = ""
    """Why it could not be fitted, if it could not."""


class Covariance(NamedTuple):
    """The covariance and the correlation of the parameters that the data determine."""

    parameters: list[str]
    matrix: Floats
    correlation: Floats


@dataclass(frozen=True, eq=False)
class FitResult:
    """The estimates, statistics, tests and notes of a request, with the fits that they are of."""

    fit: Fit
    """The fit. Where groups are fitted apart, this is only the first of `fits`."""
    spec: FitSpec
    parameters: list[Estimate]
    derived: list[Estimate]
    statistics: dict[str, float]
    terms: list[TermTest]
    notes: list[Note]
    groups: tuple[GroupResult, ...] = ()
    differences: Mapping[str, NestedTest] = field(default_factory=dict)
    """For each shared parameter, the test of whether it differs between the groups."""
    whole: ModelFrame | None = None
    """The rows of all the groups, where those are fitted apart."""

    @property
    def fits(self) -> list[Fit]:
        """The fit of each group that has its own, or else the one fit."""
        return [group.result.fit for group in self.groups if group.result] or [self.fit]

    def fit_of(self, level: str) -> Fit:
        """Return that group's own fit if it has one, and otherwise `fit`."""
        for group in self.groups:
            if group.result and group.level == level:
                return group.result.fit
        return self.fit

    @property
    def status(self) -> Status:
        """How the run ended. With groups, it is the status of the first that did not converge."""
        statuses = (group.status for group in self.groups if group.status is not Status.CONVERGED)
        return next(statuses, self.fit.status)

    @property
    def converged(self) -> bool:
        """Whether every run ended at a verified minimum."""
        return self.status is Status.CONVERGED

    @property
    def rows(self) -> int:
        """The number of rows that were fitted."""
        return sum(len(fit.frame) for fit in self.fits)

    @property
    def by(self) -> Category | None:
        """The groups, if there are any."""
        frame = self.fit.frame
        if frame.within:
            return frame.within.groups
        return frame.sharing.groups if frame.sharing else None

    @property
    def columns(self) -> list[str]:
        """Every column that the request uses."""
        grouping = [self.by.label] if self.by else []
        return list(dict.fromkeys(self.fit.frame.columns + grouping))

    @property
    def inflation(self) -> dict[str, float]:
        """The variance inflation of each coefficient of a linear model."""
        factors: dict[str, float] = {}
        for fit in self.fits:
            if fit.closed_form and not fit.frame.joint:
                own = variance_inflation(fit.closed_form).tolist()
                factors.update(zip(_estimable_names(fit), own, strict=True))
        return factors

    @property
    def covariance(self) -> Covariance | None:
        """The covariance of the estimates. Groups that are fitted apart are independent."""
        known = [(_estimable_names(fit), fit.uncertainty) for fit in self.fits if fit.uncertainty]
        names = [name for own, _ in known for name in own]
        if not known or len(names) > MAX_PARAMETERS + 2:
            return None
        matrix = np.zeros((len(names), len(names)))
        correlation = np.zeros_like(matrix)
        first = 0
        for own, uncertainty in known:
            block = slice(first, first + len(own))
            matrix[block, block] = uncertainty.covariance
            correlation[block, block] = uncertainty.correlation
            first = block.stop
        return Covariance(names, matrix, correlation)

    def with_run(self, old: Fit, new: Fit) -> "FitResult":
        """Put a trial run in place of one of `fits`, for drawing. The numbers stay as they are."""
        groups = tuple(
            replace(group, result=group.result.with_run(old, new)) if group.result else group
            for group in self.groups
        )
        return replace(self, fit=new if self.fit is old else self.fit, groups=groups)

    def predicted(self, table: Table) -> dict[str, Floats]:
        """Predict each row by its own group's fit. The table is as `conformed` returns it."""
        if self.whole is None or self.by is None:
            return predict(self.fit, table).columns()
        members = members_of(self.by.codes(scope_of(table)), len(self.groups))
        columns: dict[str, Floats] = {}
        for fit in self.fits:
            assert fit.frame.within
            rows = members[fit.frame.within.code]
            for key, values in predict(fit, table.take(rows)).columns().items():
                columns.setdefault(key, np.full(len(table), np.nan))[rows] = values
        return columns

    def to_dict(self) -> dict[str, Any]:
        """Return the result as the JSON values that the manual describes."""
        model = self.fit.model
        known = self.covariance
        covariance = known and {
            "parameters": known.parameters,
            "matrix": known.matrix.tolist(),
            "correlation": known.correlation.tolist(),
        }
        content = {
            "model": self.spec.model,
            "columns": self.columns,
            "method": model.optimizer_name,
            "loss": "likelihood" if model.by_likelihood else "mse",
            "family": model.family.name if model.family.has_mean else None,
            "link": model.link.name if model.family.has_mean else None,
            "event": model.frame.classes and model.frame.classes[1],
            "status": self.status.value,
            "steps": max(fit.steps for fit in self.fits),
            "n": self.rows,
            "weights": self.spec.weights,
            "sigma": self.spec.sigma,
            "level": float(self.spec.level),
            "std_errors": model.covariance,
            "parameters": [asdict(parameter) for parameter in self.parameters],
            "intervals": self.spec.intervals,
            "derived": [asdict(quantity) for quantity in self.derived],
            "statistics": dict.fromkeys(ALWAYS_LISTED) | self.statistics,
            "terms": [asdict(test) for test in self.terms],
            "variance_inflation": self.inflation,
            "covariance": covariance,
            "notes": [{"code": note.code, "message": note.message} for note in self.notes],
        }
        if self.by:
            content |= {
                "by": self.by.label,
                "shared": list(self.spec.shared),
                "groups": [_group_entry(group) for group in self.groups],
                "differences": [
                    {"name": name, **asdict(test)} for name, test in self.differences.items()
                ],
            }
        return {key: with_nulls(value) for key, value in content.items()}


def names_in_result(fit: Fit) -> list[str]:
    """Return what the result calls each of a fit's parameters, which in a group is `a[level]`."""
    within = fit.frame.within
    return [in_group(name, within.label) if within else name for name in fit.parameters.names]


def with_nulls(value: object) -> object:
    """Return JSON values with None in place of each number that is not finite."""
    if isinstance(value, dict):
        return {key: with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_nulls(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


def _group_entry(group: GroupResult) -> dict[str, Any]:
    return {
        "level": group.level,
        "status": group.status.value,
        "n": group.rows,
        "statistics": dict.fromkeys(ALWAYS_LISTED) | group.statistics,
    }


def _estimable_names(fit: Fit) -> list[str]:
    names = names_in_result(fit)
    return [names[index] for index in fit.linearization.estimable]
