"""The tables of a result beyond its parameters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from regstudio.export.phrasing import STATISTICS, statistic_label, statistic_text
from regstudio.feedback.digits import p_value_text
from regstudio.fitting.summary import Summary

Rows = Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class Sheet:
    """`cells` has every digit and `shown`, if there is one, is for reading. Both begin with a
    header. `tips` explains each row."""

    cells: Rows = ((),)
    shown: Rows = ()
    tips: Sequence[str] = ()


def statistics_sheet(summary: Summary) -> Sheet:
    header, values = ["Statistic", "Value"], summary.statistics
    keys = [key for key in STATISTICS if key in values]
    return Sheet(
        [header, *((statistic_label(summary.fit, key), values[key]) for key in keys)],
        [
            header,
            *(
                (statistic_label(summary.fit, key), statistic_text(key, values[key]))
                for key in keys
            ),
        ],
        [STATISTICS[key][1] for key in keys],
    )


def terms_sheet(summary: Summary) -> Sheet:
    header, tests = ["Term", "df", "F", "p"], summary.terms
    return Sheet(
        [header, *((t.term, t.df, t.f_statistic, t.p_value) for t in tests)],
        [header, *((t.term, str(t.df), t.f_statistic, p_value_text(t.p_value)) for t in tests)],
    )


def inflation_sheet(summary: Summary) -> Sheet:
    factors = [pair for pair in summary.inflation.items() if not math.isnan(pair[1])]
    return Sheet([["Parameter", "Variance inflation"], *factors])


def _matrix_sheet(summary: Summary, which: str) -> Sheet:
    if (known := summary.covariance) is None:
        return Sheet([[""], ["This fit has no standard errors."]])
    rows = zip(known.parameters, getattr(known, which).tolist(), strict=True)
    return Sheet([["", *known.parameters], *([name, *values] for name, values in rows)])


SHEETS: dict[str, Callable[[Summary], Sheet]] = {
    "All statistics": statistics_sheet,
    "F test of each term": terms_sheet,
    "Variance inflation": inflation_sheet,
    "Correlation of the estimates": lambda summary: _matrix_sheet(summary, "correlation"),
    "Covariance of the estimates": lambda summary: _matrix_sheet(summary, "matrix"),
}
