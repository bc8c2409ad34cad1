"""The parameters as the HTML tables of the Result tab."""

import math
from html import escape

from regstudio.compute.arrays import Floats
from regstudio.export.phrasing import estimate_text, interval_text, statistic_letter
from regstudio.feedback.digits import p_value_text, percent, significant
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import Estimate
from regstudio.fitting.result import FitResult, names_in_result
from regstudio.gui.widgets.basic import elided

REDUNDANT = "redundant"
MAX_WHILE_PLAYING = 12
"""The most parameters that are listed before the playback reaches the last step."""
MAX_LISTED = 40
"""The most parameters that are listed under one heading. Qt lays out a long table slowly."""


def estimates_table(result: FitResult, muted: str) -> str:
    """Return a table of a result's estimates with their intervals and tests, in the color `muted`.

    Of many parameters it lists only the first, and says where to find the rest.
    """
    lines = []
    for heading, estimates in {"": result.parameters, **_derived_parts(result)}.items():
        if heading:
            style = f"padding-top: 10px; color: {muted}"
            lines.append(f"<tr><td colspan=2 style='{style}'><b>{heading}</b></td></tr>")
        shown = estimates[:MAX_LISTED]
        for estimate in shown:
            is_redundant = math.isnan(estimate.estimate) and estimate.name in result.redundant
            value = REDUNDANT if is_redundant else estimate_text(estimate)
            lines.append(_entry(estimate.name, value, *_inference(result, estimate), muted))
        if more := len(estimates) - len(shown):
            where = "Groups" if result.groups else "Details"
            lines.append(f"<tr><td colspan=2>and {more:,} more, under {where}</td></tr>")
    return _table(lines)


def values_table(fit: Fit, theta: Floats, muted: str) -> str:
    """Return a table of the first parameters at some step, laid out as that of the estimates."""
    lines = []
    names = names_in_result(fit)[:MAX_WHILE_PLAYING]
    for name, is_fixed, value in zip(names, fit.model.parameters.fixed, theta, strict=False):
        text = REDUNDANT if math.isnan(value) else estimate_text(Estimate(name, value))
        lines.append(_entry(name, text, "fixed" if is_fixed else "", "", muted))
    return _table(lines)


def _table(lines: list[str]) -> str:
    return f"<table width='100%' cellspacing=0>{''.join(lines)}</table>"


def _entry(name: str, value: str, interval: str, test: str, muted: str) -> str:
    """Return the two rows of the table that one quantity takes."""
    return (
        f"<tr><td style='padding-top: 4px'><b>{escape(elided(name, 32))}</b></td>"
        f"<td align=right style='padding-top: 4px'><b><nobr>{value}</nobr></b></td>"
        f"</tr><tr style='color: {muted}'><td>{interval}&nbsp;</td>"
        f"<td align=right><nobr>{escape(test)}</nobr></td></tr>"
    )


def _derived_parts(result: FitResult) -> dict[str, list[Estimate]]:
    """Sort the derived quantities under headings.

    Odds ratios and similar ratios get their own heading, in place of the prefix of each name.
    """
    ratio = result.fit.link.ratio
    parts: dict[str, list[Estimate]] = {}
    for one in result.derived_to_show:
        if ratio and one.name.startswith(f"{ratio}["):
            heading = f"{ratio.replace('_', ' ').capitalize()}s"
            name = one.name
            if not result.whole:
                name = name.removeprefix(f"{ratio}[").removesuffix("]")
            parts.setdefault(heading, []).append(one._replace(name=name))
        else:
            parts.setdefault("Derived", []).append(one)
    return parts


def _inference(result: FitResult, parameter: Estimate) -> tuple[str, str]:
    """Return the texts of a parameter's confidence interval (or "fixed") and of its test."""
    fit = result.fit
    # With groups, a name ends in its group's level, as in k[A].
    ungrouped_name = parameter.name.rpartition("[")[0] if result.groups else ""
    is_fixed = parameter.name in result.spec.fix or ungrouped_name in result.spec.fix
    interval = "fixed" if is_fixed else ""
    test = ""
    if not math.isnan(parameter.ci_low):
        interval = f"{percent(fit.spec.level)}: {interval_text(parameter)}"
    if math.isfinite(parameter.p_value):
        p_value = p_value_text(parameter.p_value)
        test = f"{statistic_letter(fit)} = {significant(parameter.statistic, 3)}, p "
        test += p_value if p_value.startswith("<") else f"= {p_value}"
    return interval, test
