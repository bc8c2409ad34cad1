"""A simulation's findings, as a sheet and in the forms of the command line."""

import math
from collections.abc import Sequence

from regstudio.export.cells import delimited
from regstudio.export.mathtext import name_latex, number_latex
from regstudio.export.registry import FORMATS, ExportFormat, json_text
from regstudio.export.sheets import Sheet
from regstudio.export.text import aligned
from regstudio.feedback.digits import UNDEFINED, following, percent, short, significant
from regstudio.feedback.wording import counted
from regstudio.fitting.json_values import with_nulls
from regstudio.studies.simulation.refits import Finding, SweepPoint, Tally


def findings_sheet(tally: Tally) -> Sheet:
    """Tabulate each parameter's bias, variance, coverage and rejection rate in a simulation."""
    findings = tally.findings()
    level = percent(tally.process.spec.level)
    header = ["Parameter", "Truth", "Bias", "Variance", "Variance / theory"]
    header += [f"{level} coverage", "Rejects 0"]
    shown = [
        [
            one.name,
            short(one.truth, 5),
            _with_error(one.bias, one.bias_error),
            significant(one.variance, 3),
            _with_error(*_over_theory(one)),
            _rate(one.coverage, one.coverage_error),
            _rate(one.rejection_rate, one.rejection_rate_error),
        ]
        for one in findings
    ]
    return Sheet([Finding._fields, *findings], [header, *shown])


def tally_text(tally: Tally) -> str:
    """Say how many data sets a simulation drew, of what size, and how many fits failed."""
    process = tally.process
    noise = f", σ = {short(process.noise_sd, 4)}" if process.has_own_sd else ""
    failed = f" {tally.failed:,} did not converge and are left out." if tally.failed else ""
    return (
        f"{counted(tally.draws, 'data set')} of {counted(process.rows, 'row')}{noise}.{failed} "
        "Each ± is a Monte Carlo standard error."
    )


def tally_latex(tally: Tally, place: int, has_coverage: bool) -> str:
    """Typeset the mean of one estimate, and its coverage or else its variance, beside theory's."""
    one = tally.findings()[place]

    def line(name: str, found: str, source: str, expected: str) -> str:
        return rf"{name_latex(name)} = {found}\ \ ({name_latex(source)}\ {expected})"

    mean = line("mean", number_latex(one.truth + one.bias), "truth", number_latex(one.truth))
    if has_coverage:
        shares = (one.coverage, tally.process.spec.level)
        found, level = (rf"{number_latex(100 * share, 3)}\%" for share in shares)
        return "\n".join([mean, line("coverage", found, "theory", level)])
    found, theory = (number_latex(value, 3) for value in (one.variance, one.theory_variance))
    return "\n".join([mean, line("variance", found, "theory", theory)])


def rendered(tally: Tally, points: Sequence[SweepPoint], export_format: ExportFormat) -> str:
    """Write a simulation's findings as CSV, JSON or text. CSV leaves out the sweep's `points`."""
    sheet = findings_sheet(tally)
    process = tally.process
    if export_format is FORMATS["csv"]:
        return delimited(sheet.cells, ",")
    if export_format is FORMATS["json"]:
        content = {
            "model": process.spec.model,
            "rows": process.rows,
            "draws": tally.draws,
            "failed": tally.failed,
            "noise": process.plan.noise if process.has_own_sd else None,
            "noise_sd": process.noise_sd if process.has_own_sd else None,
            "level": process.spec.level,
            "parameters": [one._asdict() for one in tally.findings()],
            "sweep": [
                {"varied": varied, "factor": factor, "parameters": [f._asdict() for f in findings]}
                for varied, factor, findings in points
            ],
        }
        return json_text(with_nulls(content))
    sections = [tally_text(tally), aligned(sheet.texts)]
    swept = [
        [f"{varied} × {factor}", f.name, significant(f.variance, 3), _with_error(*_over_theory(f))]
        for varied, factor, findings in sorted(points)
        for f in findings
    ]
    if swept:
        sections.append(aligned([["Sweep", "Parameter", "Variance", "Variance / theory"], *swept]))
    return "\n\n".join(sections) + "\n"


def _over_theory(one: Finding) -> tuple[float, float]:
    """Return the simulated variance and its error, as ratios to the variance in theory."""
    theory = one.theory_variance or math.nan
    return one.variance / theory, one.variance_error / theory


def _with_error(value: float, error: float) -> str:
    if math.isnan(value):
        return UNDEFINED
    return f"{following(value, error)} ± {significant(error, 2)}"


def _rate(share: float, error: float) -> str:
    return UNDEFINED if math.isnan(share) else f"{100 * share:.1f} ± {100 * error:.1f}%"
