"""The tables of a result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, fields

from regstudio.export.cells import parameter_cells
from regstudio.export.phrasing import (
    STATISTICS,
    STATUS_WORDS,
    estimate_text,
    interval_text,
    nested_text,
    statistic_label,
    statistic_letter,
    statistic_text,
)
from regstudio.feedback.digits import following, p_value_text, percent, significant
from regstudio.fitting.inference.estimates import Estimate
from regstudio.fitting.inference.nested import NestedTest
from regstudio.fitting.result import FitResult
from regstudio.models.grouped import in_group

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
        for one in result.parameters + result.derived
    )
    return Sheet([*parameter_cells(result)], [[*header, f"{level} interval"], *lines])


def groups_sheet(result: FitResult) -> Sheet:
    """Tabulate the groups, a row for each with its parameters and what is derived from them."""
    if result.by is None:
        return Sheet()
    found = {one.name: one for one in result.parameters + result.derived}
    suffix = in_group("", next(group.level for group in result.groups if group.rows))
    own = [name.removesuffix(suffix) for name in found if name.endswith(suffix)]
    names = [*dict.fromkeys([*result.fit.frame.ungrouped.coefficient_names, *own])]
    available = {key for group in result.groups for key in group.statistics}
    keys = [key for key in GROUP_STATISTICS if key in available][:2]
    start = [result.by.label, "Status", "n"]
    labels = [statistic_label(result.fit, k) for k in keys]
    pairs = (f"{prefix}{name}" for name in names for prefix in ("", "SE of "))
    cells: list[Sequence[str | float]] = [[*start, *pairs, *labels]]
    shown = [[*start, *names, *labels]]
    nothing = Estimate("", math.nan)
    for group in result.groups:
        line = [found.get(in_group(n, group.level)) or found.get(n, nothing) for n in names]
        values = [group.statistics.get(key, math.nan) for key in keys]
        words = [group.level, STATUS_WORDS[group.status]]
        numbers = (value for one in line for value in (one.estimate, one.std_error))
        cells.append([*words, group.rows, *numbers, *values])
        texts = (*map(estimate_text, line), *map(statistic_text, keys, values))
        shown.append([*words, f"{group.rows:,}", *texts])
    return Sheet(cells, shown, [group.error or group.level for group in result.groups])


def differences_sheet(result: FitResult) -> Sheet:
    """Tabulate the tests of whether each shared parameter differs between groups."""
    tests = result.differences.items()
    header = ["name", *(field.name for field in fields(NestedTest))]
    return Sheet(
        [header, *([name, *astuple(test)] for name, test in tests)],
        [["Shared", "Does it differ between groups?"], *([n, nested_text(t)] for n, t in tests)],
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
