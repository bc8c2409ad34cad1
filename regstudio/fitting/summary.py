"""Everything that is reported about a fit, as plain values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.scope import scope_of
from regstudio.data.table import Table
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.fitting.diagnosis.ending import ending_notes
from regstudio.fitting.diagnosis.family import family_notes
from regstudio.fitting.diagnosis.residuals import residual_notes
from regstudio.fitting.diagnosis.structure import structure_notes
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.nested import NestedTest
from regstudio.fitting.inference.parameters import Parameter, estimates_of, variance_inflation
from regstudio.fitting.inference.prediction import predict
from regstudio.fitting.inference.statistics import statistics_of
from regstudio.fitting.inference.tests import TermTest, term_tests
from regstudio.fitting.run import Status
from regstudio.fitting.sample import Sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.factors import Category
from regstudio.models.grouped import in_group, members_of
from regstudio.models.terms import MAX_PARAMETERS

ALWAYS_LISTED = ("mse", "rss", "residual_sd", "r_squared", "log_likelihood", "aic")


@dataclass(frozen=True, eq=False)
class Group:
    level: str
    rows: int
    status: Status
    statistics: dict[str, float]
    summary: "Summary | None" = None
    """Its own result, if it was fitted by itself."""
    trouble: str = ""


class Covariance(NamedTuple):
    parameters: list[str]
    matrix: Floats
    correlation: Floats


@dataclass(frozen=True, eq=False)
class Summary:
    fit: Fit
    """Where groups are fitted apart this is only the first of `fits`."""
    spec: FitSpec
    parameters: list[Parameter]
    derived: list[Parameter]
    statistics: dict[str, float]
    terms: list[TermTest]
    notes: list[Note]
    groups: tuple[Group, ...] = ()
    differences: Mapping[str, NestedTest] = field(default_factory=dict)
    """For each shared parameter, the test of whether it differs between the groups."""
    whole: Sample | None = None
    """Of groups that are fitted apart: all their rows."""

    @property
    def fits(self) -> list[Fit]:
        return [group.summary.fit for group in self.groups if group.summary] or [self.fit]

    def fit_of(self, level: str) -> Fit:
        """That group's own fit if it has one, and otherwise `fit`."""
        own = (group.summary.fit for group in self.groups if group.summary and group.level == level)
        return next(own, self.fit)

    @property
    def status(self) -> Status:
        """That of the first group that did not converge."""
        statuses = (group.status for group in self.groups if group.status is not Status.CONVERGED)
        return next(statuses, self.fit.status)

    @property
    def converged(self) -> bool:
        return self.status is Status.CONVERGED

    @property
    def rows(self) -> int:
        return sum(len(fit.sample) for fit in self.fits)

    @property
    def by(self) -> Category | None:
        within, sharing = self.fit.sample.within, self.fit.sample.sharing
        return within.groups if within else sharing.groups if sharing else None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.fit.sample.columns + ([self.by.label] if self.by else [])))

    @property
    def inflation(self) -> dict[str, float]:
        pairs = (
            zip(_determined(fit), variance_inflation(fit.linear).tolist(), strict=True)
            for fit in self.fits
            if fit.linear and not fit.sample.sharing
        )
        return dict(chain(*pairs))

    @property
    def covariance(self) -> Covariance | None:
        """Groups that are fitted apart are independent."""
        known = [(_determined(fit), fit.uncertainty) for fit in self.fits if fit.uncertainty]
        names = [name for own, _ in known for name in own]
        if not known or len(names) > MAX_PARAMETERS + 2:
            return None
        matrix, correlation, first = *np.zeros((2, len(names), len(names))), 0
        for own, uncertainty in known:
            block = slice(first, first := first + len(own))
            matrix[block, block] = uncertainty.covariance
            correlation[block, block] = uncertainty.correlation
        return Covariance(names, matrix, correlation)

    def with_run(self, old: Fit, new: Fit) -> "Summary":
        """For drawing a trial run in place of one of `fits`. The numbers stay as they are."""
        groups = tuple(
            replace(group, summary=group.summary.with_run(old, new)) if group.summary else group
            for group in self.groups
        )
        return replace(self, fit=new if self.fit is old else self.fit, groups=groups)

    def predicted(self, table: Table) -> dict[str, Floats]:
        """Each row by its own group's fit. The table is as `conformed` returns it."""
        if self.whole is None or self.by is None:
            return predict(self.fit, table).columns()
        codes, columns = self.by.codes(scope_of(table)), dict[str, Floats]()
        members = members_of(codes, len(self.groups))
        for fit in self.fits:
            assert fit.sample.within
            rows = members[fit.sample.within.code]
            for key, values in predict(fit, table.take(rows)).columns().items():
                columns.setdefault(key, np.full(len(table), np.nan))[rows] = values
        return columns

    def to_dict(self) -> dict[str, Any]:
        fit, known = self.fit, self.covariance
        covariance = known and {
            "parameters": known.parameters,
            "matrix": known.matrix.tolist(),
            "correlation": known.correlation.tolist(),
        }
        content = {
            "model": fit.spec.model,
            "columns": self.columns,
            "method": fit.spec.optimizer_name,
            "loss": "likelihood" if fit.spec.by_likelihood else "mse",
            "family": None if fit.spec.is_density else fit.spec.family,
            "link": None if fit.spec.is_density else fit.spec.link_name,
            "event": fit.sample.classes and fit.sample.classes[1],
            "status": self.status.value,
            "steps": max(one.steps for one in self.fits),
            "n": self.rows,
            "weights": fit.spec.weights,
            "sigma": fit.spec.sigma,
            "level": float(fit.spec.level),
            "std_errors": fit.spec.errors,
            "parameters": [asdict(parameter) for parameter in self.parameters],
            "intervals": fit.spec.intervals,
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
                "groups": [*map(_group_entry, self.groups)],
                "differences": [{"name": n, **asdict(t)} for n, t in self.differences.items()],
            }
        return {key: with_nulls(value) for key, value in content.items()}


def _group_entry(group: Group) -> dict[str, Any]:
    statistics = dict.fromkeys(ALWAYS_LISTED) | group.statistics
    return {
        "level": group.level,
        "status": group.status.value,
        "n": group.rows,
        "statistics": statistics,
    }


def names_in_result(fit: Fit) -> list[str]:
    within = fit.sample.within
    return [in_group(name, within.label) if within else name for name in fit.problem.names]


def _determined(fit: Fit) -> list[str]:
    """The parameters that the covariance is of."""
    names = names_in_result(fit)
    return [names[index] for index in fit.tangent.kept]


def summarize(
    fit: Fit, reading_notes: Sequence[Note] = (), progress: Progress | None = None
) -> Summary:
    with np.errstate(all="ignore"):
        notes = [
            *ending_notes(fit),
            *structure_notes(fit),
            *fit.problem.misfit.notes,
            *residual_notes(fit),
            *family_notes(fit),
            *fit.sample.notes,
            *reading_notes,
        ]
        parameters, derived = estimates_of(fit, progress or Progress())
        return Summary(
            fit, fit.spec, parameters, derived, statistics_of(fit), term_tests(fit), notes
        )


def with_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_nulls(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
