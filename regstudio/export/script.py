"""A script that holds the fitted rows and repeats the fit with numpy, pandas and scipy."""

import io
import math

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.scope import counts_of
from regstudio.export.fitted_expression import RIGHT_SIDE, FittedExpression, input_label
from regstudio.export.python_code import PythonWriter, number
from regstudio.export.source import ExportSource
from regstudio.export.templates import filled
from regstudio.expressions.tree import Name, Parameter, names
from regstudio.feedback.digits import rounded
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import noise_names
from regstudio.fitting.nonlinear.tangent import RowTangent
from regstudio.fitting.summary import Summary, names_in_result
from regstudio.models.forms import Form
from regstudio.models.links import IDENTITY

MAX_CELLS = 10_000_000
"""The most cells of data that a script may hold."""
OWN_NAMES = """stats optimize data model p y w mean total start scale lower upper free bounds design
parameters loss change solution options residuals variance list dict zip range len PARAMETERS"""
"""The names that the script's template uses where the columns are in scope."""
LOG_LIKELIHOODS = {
    "gaussian": "w * mean",  # of a density, whose model is its log-likelihood
    "binomial": "w * stats.bernoulli.logpmf(y, mean)",
    "poisson": "w * stats.poisson.logpmf(y, mean)",
    "student-t": "stats.t.logpdf(y, {df}, mean, {sigma} / np.sqrt(w))",
}
"""The code for each row's log-likelihood, by family."""


def as_script(source: ExportSource) -> str:
    """Write a Python script that holds the data and repeats a converged fit."""
    summary = source.summary
    expression = FittedExpression(source.summary)
    python = PythonWriter(OWN_NAMES.split())
    if not all(fit.converged for fit in summary.fits):
        raise InputError("This fit has not converged, so a script could not repeat it.")
    sample = expression.sample
    spec = summary.spec
    response = expression.checked(sample.response.node)
    grouping = [summary.by.node] if summary.by else []
    used = names(response, *expression.summands, *grouping)
    columns = [sample.table.by_name[name] for name in used]
    inputs = [f"{python.identifier(Name(name))} = data[{name!r}].to_numpy()" for name in used]
    noise = noise_names(sample.parameters, spec)
    noise_values = {key: _lookup(python, expression, name) for key, name in noise.items()}
    values = [
        f"{python.identifier(Parameter(n))} = {_lookup(python, expression, n)}"
        for n in sample.parameters
    ]
    if not spec.by_squares:
        solver = "likelihood"
    elif spec.form is Form.TERMS and sample.link is IDENTITY and not spec.bounds:
        solver = "linear"
    else:
        solver = "curve"
    outcome = RIGHT_SIDE if spec.is_density else expression.outcome
    return filled(
        "script.py.jinja",
        source=source.project.origin.title,
        spec=spec,
        columns=columns,
        labels=[input_label(column) for column in columns],
        rows=_rows(summary, [counts_of(column) for column in columns], source.progress),
        parameters=_parameters(summary),
        inputs=inputs,
        body=values + python.returning(expression, outcome),
        response=python.text(response),
        solver=solver,
        log_likelihood=LOG_LIKELIHOODS[spec.family].format(**noise_values),
        sigmas=_sigmas(python, expression, noise["sigma"]) if spec.is_gaussian and noise else {},
    )


def _lookup(python: PythonWriter, expression: FittedExpression, name: str) -> str:
    """Write the code that takes a parameter from `p`, by each row's group if groups differ."""
    by_level = {level: f"p[{expression.name_in(level, name)!r}]" for level in expression.levels}
    first, *others = dict.fromkeys(by_level.values())
    by = expression.summary.by
    return python.selection(expression, by, by_level) if by and others else first


def _sigmas(python: PythonWriter, expression: FittedExpression, name: str) -> dict[str, str]:
    """Write the code that selects the rows of each σ of a Gaussian likelihood."""
    by = expression.summary.by
    if expression.summary.whole is None or by is None:
        return {name: "None"}
    return {
        expression.name_in(one, name): python.text(expression.is_level(by, one))
        for one in expression.levels
    }


def _parameters(summary: Summary) -> dict[str, str]:
    """Write each parameter's start, typical change and bounds.

    The bounds are equal if the data do not determine the parameter.
    """
    found = {one.name: one for one in summary.parameters}
    entries = {}
    for fit in summary.fits:
        ends = zip(fit.limits.lower.tolist(), fit.limits.upper.tolist(), strict=True)
        for place, (name, (low, high)) in enumerate(zip(names_in_result(fit), ends, strict=True)):
            value = found[name].estimate
            error = found[name].std_error
            if math.isnan(value):
                value = low = high = 0.0
            if (
                isinstance(fit.tangent, RowTangent)
                and fit.tangent.entangled[place : place + 1].any()
            ):
                low = high = value
            if error > 0:
                start = rounded(value, error)
                scale = max(error, 1e-8 * abs(value))
            else:
                start = value
                scale = abs(value) / 100 or 1.0
            start = min(max(start, low), high)
            entries[name] = ", ".join(map(number, (start, float(f"{scale:.1g}"), low, high)))
    return {name: entries[name] for name in found if name in entries}


def _rows(summary: Summary, columns: list[Floats], progress: Progress) -> str:
    """Write the fitted rows as CSV of numbers only, with text as codes and the weight last."""
    if summary.rows * len(columns) > MAX_CELLS:
        raise InputError(f"A script holds its data, and at most {MAX_CELLS:,} cells.")
    text = io.StringIO()
    for sample in (fit.sample for fit in summary.fits):
        fitted_columns = [values[sample.rows] for values in columns]
        for line in np.column_stack([*fitted_columns, sample.weights]):
            progress.report("Writing the script")
            text.write(",".join(repr(value).removesuffix(".0") for value in line.tolist()) + "\n")
    return text.getvalue()
