"""Edits to the request, and edits that bring a result into the table."""

from dataclasses import replace
from typing import Any

import numpy as np

from regstudio.data.table import Column
from regstudio.expressions.evaluate import numbers
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import predict
from regstudio.fitting.spec import FitSpec
from regstudio.project.column_edits import add_columns, unused_name
from regstudio.project.project import Project


def with_options(project: Project, **options: Any) -> Project:
    """A start belongs to one model and one loss, and does not outlive them."""
    spec = replace(project.spec, **options)
    if "start" not in options and spec.model != project.spec.model:
        spec = replace(spec, start={})
    elif project.spec.by_likelihood and not spec.by_likelihood:
        noise = "noise_sigma" if "sigma" in project.table.by_name else "sigma"
        spec = replace(spec, start={n: value for n, value in spec.start.items() if n != noise})
    return project if spec == project.spec else replace(project, spec=spec)


def in_effect(spec: FitSpec) -> FitSpec:
    """Without the settings that the window keeps, out of sight, for another engine."""
    if not spec.optimizer.first_order:
        spec = replace(spec, learning_rate=None, standardize=True)
    return spec if spec.optimizer.iterative else replace(spec, start={}, max_steps=None)


def with_fitted_columns(project: Project, fit: Fit) -> Project:
    """Rows with an empty Y get a fitted value too. The columns do not follow later fits."""
    table = project.table
    fitted = predict(fit, table).fit
    residuals = numbers(fit.sample.response.node, fit.sample.scope_for(table)) - fitted
    residuals = np.where(np.isfinite(residuals), residuals, np.nan)
    residuals[fit.sample.rows] = fit.residuals
    columns = {"fitted": fitted, "residual": residuals}
    return add_columns(project, [Column(unused_name(table, n), v) for n, v in columns.items()])
