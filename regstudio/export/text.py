"""The result as a page for the terminal."""

import textwrap
from collections.abc import Sequence

from regstudio.export.phrasing import (
    STATISTICS,
    equation_text,
    method_text,
    sample_text,
    statistic_label,
    statistic_letter,
    statistic_text,
    status_text,
)
from regstudio.feedback.digits import UNDEFINED, following, p_value_text, percent, significant
from regstudio.fitting.inference.parameters import Parameter
from regstudio.fitting.summary import Summary

WIDTH = 96


def as_text(summary: Summary) -> str:
    fit = summary.fit
    header = ["Parameter", "Estimate", "Std. error", statistic_letter(fit), "p"]
    header.append(f"{percent(fit.spec.level)} interval")
    statistics = [
        [statistic_label(fit, key), statistic_text(key, summary.statistics[key])]
        for key in STATISTICS
        if key in summary.statistics
    ]
    sections = [
        f"{status_text(fit)}. {method_text(fit)}; {sample_text(fit)}.",
        equation_text(fit, fit.path[-1]),
        aligned([header, *map(_parameter_cells, summary.parameters + summary.derived)]),
        aligned(statistics),
    ]
    if any(test.df > 1 for test in summary.terms):
        tests = [
            [test.term, str(test.df), significant(test.f_statistic), p_value_text(test.p_value)]
            for test in summary.terms
        ]
        sections.append(aligned([["Term", "df", "F", "p"], *tests]))
    sections += [textwrap.fill(f"Note: {note.message}", WIDTH) for note in summary.notes]
    return "\n\n".join(sections) + "\n"


def interval_text(parameter: Parameter) -> str:
    ends = [following(end, parameter.std_error) for end in (parameter.ci_low, parameter.ci_high)]
    return UNDEFINED if UNDEFINED in ends else " to ".join(ends)


def _parameter_cells(parameter: Parameter) -> list[str]:
    return [
        parameter.name,
        following(parameter.estimate, parameter.std_error),
        significant(parameter.std_error, 2),
        significant(parameter.statistic, 3),
        p_value_text(parameter.p_value),
        interval_text(parameter),
    ]


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
