"""The tables of a result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, fields
from functools import lru_cache

from regstudio.compute.sequences import OnDemand
from regstudio.export.cells import cell_of, parameter_cells
from regstudio.export.phrasing import (
    estimate_text,
    group_status_text,
    interval_text,
    nested_text,
    statistic_letter,
)
from regstudio.export.statistic_text import STATISTICS, statistic_label, statistic_text
from regstudio.feedback.digits import following, p_value_text, percent, significant
from regstudio.fitting.diagnosis.severity import is_doubt
from regstudio.fitting.group_result import GroupResult
from regstudio.fitting.inference.nested import NestedTest
from regstudio.fitting.result import FitResult

Rows = Sequence[Sequence[str | float]]
GROUP_STATISTICS = ("r_squared", "deviance", "rss", "log_likelihood", "aic")
"""The statistics for the table of groups, which shows the first two that a result has."""


@dataclass(frozen=True)
class Sheet:
    """A table in two forms, each of which begins with a header.

    `cells` has every digit and `shown`, if there is one, is for reading. `tips` explains each row.
    """

    cells: Rows = ((),)
    shown: Rows = ()
    tips: Sequence[str] = ()

    @property
    def texts(self) -> list[list[str]]:
        """The header and the rows as text for reading, with any numbers rounded."""
        lines = self.shown or self.cells
        return [
            [one if isinstance(one, str) else significant(one) for one in line] for line in lines
        ]


def parameter_sheet(result: FitResult, digits: int = 2) -> Sheet:
    """Tabulate the parameters and derived quantities, with their errors, tests and intervals.

    A value is shown to the second digit of its error, but with no fewer than `digits`.
    """
    level = percent(result.spec.level)
    header = ["Parameter", "Estimate", "Std. error", statistic_letter(result.fit), "p"]
    lines = (
        [
            one.name,
            following(one.estimate, one.std_error, digits),
            significant(one.std_error, max(2, digits - 2)),
            significant(one.statistic, 3),
            p_value_text(one.p_value),
            interval_text(one, digits),
        ]
        for one in result.parameters + result.derived_to_show
    )
    shown = [[*header, f"{level} interval"], *lines]
    if result.fit.model.is_penalized or result.fit.model.is_network:  # which have only estimates
        shown = [line[:2] for line in shown]
    return Sheet([*parameter_cells(result)], shown)


def groups_sheet(result: FitResult) -> Sheet:
    """Tabulate the groups, a row for each with its parameters and what is derived from them.

    There may be a great many, so a row is made only when it is reached.
    """
    if result.by is None:
        return Sheet()
    names = result.names_by_group
    available = next(group for group in result.groups if group.rows).statistics
    keys = [key for key in GROUP_STATISTICS if key in available][:2]
    if any("lack_of_fit_p_value" in group.statistics for group in result.groups):
        keys.append("lack_of_fit_p_value")
    if result.fit.model.cross_validation:
        keys.append("strength")
    start = [result.by.label, "Status", "n"]
    labels = [statistic_label(result.fit, key) for key in keys]
    pairs = [f"{prefix}{name}" for name in names for prefix in ("", "SE of ")]

    def cells(row: int) -> list[str | float]:
        if not row:
            return [*start, *pairs, *labels]
        group = result.groups[row - 1]
        estimates = (result.estimate_in(group, name) for name in names)
        numbers = (value for one in estimates for value in (one.estimate, one.std_error))
        values = (group.statistics.get(key, math.nan) for key in keys)
        return [group.level, group_status_text(group), group.rows, *numbers, *values]

    @lru_cache(maxsize=100)  # a view asks for each cell of a row by itself
    def shown(row: int) -> list[str]:
        if not row:
            return [*start, *names, *labels]
        group = result.groups[row - 1]
        estimates = (estimate_text(result.estimate_in(group, name)) for name in names)
        values = (statistic_text(key, group.statistics.get(key, math.nan)) for key in keys)
        return [group.level, group_status_text(group), f"{group.rows:,}", *estimates, *values]

    count = len(result.groups)
    tips = OnDemand(lambda row: _tip_for(result.groups[row]), count)
    return Sheet(OnDemand(cells, count + 1), OnDemand(shown, count + 1), tips)


def _tip_for(group: GroupResult) -> str:
    """Return why a group failed, or its worst doubt, or else its name."""
    doubts = filter(is_doubt, group.summary.notes if group.summary else [])
    return group.error or next((note.message for note in doubts), group.level)


def differences_sheet(result: FitResult) -> Sheet:
    """Tabulate the tests of whether each shared parameter differs between groups."""
    tests = result.differences.items()
    header = ["name", *(field.name for field in fields(NestedTest))]
    return Sheet(
        [header, *([name, *astuple(test)] for name, test in tests)],
        [["Shared", "Does it differ between groups?"], *([n, nested_text(t)] for n, t in tests)],
    )


def outliers_sheet(result: FitResult) -> Sheet:
    """Tabulate the rows that were removed as outliers."""
    columns = [result.fit.frame.table.by_name[name] for name in result.columns]
    rows = result.outliers.tolist()
    header = ["Outlier in row", *result.columns]
    return Sheet(
        [header, *([row + 1, *(cell_of(one, row) for one in columns)] for row in rows)],
        [header, *([str(row + 1), *(one.cell(row) for one in columns)] for row in rows)],
    )


def statistics_sheet(result: FitResult) -> Sheet:
    """Tabulate a result's statistics, with the meaning of each as its tip."""
    header = ["Statistic", "Value"]
    values = result.statistics
    has_no_f = math.isnan(values.get("f_statistic", 0))
    keys = [key for key in STATISTICS if key in values and not (has_no_f and key.startswith("f_"))]
    labels = [statistic_label(result.fit, key) for key in keys]
    numbers = [values[key] for key in keys]
    texts = map(statistic_text, keys, numbers)
    return Sheet(
        [header, *zip(labels, numbers, strict=True)],
        [header, *zip(labels, texts, strict=True)],
        [STATISTICS[key][1] for key in keys],
    )


def terms_sheet(result: FitResult) -> Sheet:
    """Tabulate the F test of each term."""
    header = ["Term", "df", "F", "p"]
    tests = result.terms
    return Sheet(
        [header, *((t.term, t.df, t.f_statistic, t.p_value) for t in tests)],
        [header, *((t.term, str(t.df), t.f_statistic, p_value_text(t.p_value)) for t in tests)],
    )


def inflation_sheet(result: FitResult) -> Sheet:
    """Tabulate the variance inflation factor of each parameter that has one."""
    factors = [pair for pair in result.inflation.items() if not math.isnan(pair[1])]
    return Sheet([["Parameter", "Variance inflation"], *factors])


def _matrix_sheet(result: FitResult, which: str) -> Sheet:
    if (known := result.covariance) is None:
        return Sheet([[""], ["This fit has no standard errors."]])
    rows = zip(known.parameters, getattr(known, which).tolist(), strict=True)
    return Sheet([["", *known.parameters], *([name, *values] for name, values in rows)])


SHEETS: dict[str, Callable[[FitResult], Sheet]] = {
    "All statistics": statistics_sheet,
    "F test of each term": terms_sheet,
    "Variance inflation": inflation_sheet,
    "Correlation of the estimates": lambda result: _matrix_sheet(result, "correlation"),
    "Covariance of the estimates": lambda result: _matrix_sheet(result, "matrix"),
}
"""The function that makes each further table of a result, by the table's title."""
