"""Predictions and readings off a curve, as sheets."""

import math

import numpy as np

from regstudio.compute.arrays import Indices
from regstudio.data.table import Column, Kind, Table
from regstudio.export.sheets import Sheet
from regstudio.feedback.digits import UNDEFINED, following, percent, short
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.calibration import Reading, read_off
from regstudio.fitting.inference.prediction import extrapolates, predict

OUT_OF_RANGE = "out of range"
FLAG = " ⚠"
MAX_ROWS = 1000


def rows_lacking(fit: Fit, name: str) -> Indices:
    """The table's rows that have every column of the model but this one."""
    columns = fit.sample.table.by_name
    lacking = columns[name].missing.copy()
    for other in fit.sample.model.columns:
        lacking &= ~columns[other].missing | (other == name)
    return fit.sample.in_its_group(np.flatnonzero(lacking))[:MAX_ROWS]


def prediction_sheet(fit: Fit, table: Table, rows: Indices | None = None) -> Sheet:
    """`rows` numbers the lines of `table`, where they come from the data."""
    predictors = [table.by_name[name] for name in fit.sample.model.predictors]
    predicted, outside = predict(fit, table).columns(), extrapolates(fit, table)
    level, label = percent(fit.spec.level), _label(predictors, rows)
    cells: list[list[str | float]] = [
        [*_numbered(rows), *(c.name for c in predictors), *predicted, "flag"]
    ]
    shown = [[label, "Fit", f"{level} CI", f"{level} PI"]]
    for line, (fitted, *ends) in enumerate(zip(*predicted.values(), strict=True)):
        given = [_cell(column, column.values[line]) for column in predictors]
        cells.append([*_numbered(rows, line), *given, fitted, *ends, OUT_OF_RANGE * outside[line]])
        error = (ends[1] - ends[0]) / 2
        texts = [following(value, error) for value in (fitted, *ends)]
        name = _name(predictors, rows, line) + FLAG * outside[line]
        shown.append([name, texts[0], _interval(*texts[1:3]), _interval(*texts[3:])])
    shown = [line[:-1] for line in shown] if fit.sample.family.variance else shown
    return Sheet(cells, shown, _tips(cells))


def reading_sheet(
    fit: Fit, predictor: str, table: Table, rows: Indices | None, progress: Progress
) -> Sheet:
    """`table` holds the measured response, and whatever else the fit needs but `predictor`."""
    measured, read = (
        table.by_name[fit.sample.model.columns[0]],
        fit.sample.table.by_name[predictor],
    )
    cells: list[list[str | float]] = [
        [*_numbered(rows), measured.name, predictor, "ci_low", "ci_high", "flag"]
    ]
    shown = [[_label([measured], rows), predictor, f"{percent(fit.spec.level)} interval"]]
    for line, value in enumerate(measured.values):
        progress.report("Reading off", line / len(table))
        held = {c.name: float(c.values[line]) for c in table.columns if c.name != predictor}
        for reading in read_off(fit, predictor, float(value), held) or [_NOWHERE]:
            values = (reading.x, reading.low, reading.high)
            flag = "" if reading.in_range else OUT_OF_RANGE
            cells.append([*_numbered(rows, line), value, *(_cell(read, v) for v in values), flag])
            x, *ends = (_rounded(read, v, (reading.high - reading.low) / 2) for v in values)
            shown.append([_name([measured], rows, line), x + FLAG * bool(flag), _interval(*ends)])
    return Sheet(cells, shown, _tips(cells))


_NOWHERE = Reading(math.nan, math.nan, math.nan, in_range=False)


def _numbered(rows: Indices | None, line: int | None = None) -> list[str]:
    if rows is None:
        return []
    return ["row" if line is None else str(rows[line] + 1)]


def _label(columns: list[Column], rows: Indices | None) -> str:
    return "Row" if rows is not None else columns[0].name if len(columns) == 1 else "At"


def _name(columns: list[Column], rows: Indices | None, line: int) -> str:
    varying = [column for column in columns if np.ptp(column.values)] or columns[:1]
    values = ", ".join(_rounded(column, column.values[line], math.nan) for column in varying)
    if rows is None:
        return values
    return f"{rows[line] + 1}: {values}" if len(columns) == 1 else str(rows[line] + 1)


def _cell(column: Column, value: float) -> str | float:
    return value if column.kind is Kind.NUMBER else _rounded(column, value, math.nan)


def _rounded(column: Column, value: float, error: float) -> str:
    if column.kind is Kind.NUMBER or not abs(value) < 6e10:  # past the years that dates can show
        return following(value, error)
    return column.show(round(value))


def _interval(low: str, high: str) -> str:
    return UNDEFINED if UNDEFINED in (low, high) else f"{low} to {high}"


def _tips(cells: list[list[str | float]]) -> list[str]:
    header, *lines = cells
    return [
        "\n".join(
            f"{name}: {cell if isinstance(cell, str) else short(cell, 10)}"
            for name, cell in zip(header, line, strict=True)
            if cell != ""
        )
        for line in lines
    ]
