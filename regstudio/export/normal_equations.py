"""The normal equations with their matrices filled in, to typeset and to copy."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.export.cells import Cells
from regstudio.feedback.digits import short
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.resolve.model import derivable_names

MAX_PARAMETERS = 30
"""The most parameters for which the matrices are worked out."""
MAX_SHOWN = 6
"""The most rows or columns that are typeset, counting the one of dots."""
FIRST_ROWS = 3
"""How many of the first rows of X are typeset, before the dots and the last row."""
DIGITS = 6
APART = "   "
"""The sign between matrices that stand side by side, and are not multiplied."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """A matrix with its symbol, and with the names of its rows or of its columns."""

    symbol: str
    values: Floats
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    redundant_rows: Collection[int] = ()
    redundant_columns: Collection[int] = ()
    lacks_rows: bool = False
    """Whether rows have been left out before the last one."""

    @property
    def rows_shown(self) -> list[int | None]:
        """The rows to typeset. None stands for those that are left out."""
        count = len(self.values)
        return [*range(count - 1), None, count - 1] if self.lacks_rows else _shown(count)

    @property
    def columns_shown(self) -> list[int | None]:
        """The columns to typeset. None stands for those that are left out."""
        return _shown(self.values.shape[1])

    def text(self, row: int | None, column: int | None) -> str:
        """Return an entry for reading, or the dots that stand for some."""
        if row is None:
            return "⋱" if column is None else "⋮"
        return "⋯" if column is None else short(float(self.values[row, column]), DIGITS)


Statement = Sequence[Matrix | str]
"""Matrices, with the signs that stand between them."""


class Working(NamedTuple):
    """What a fit's matrices say. A statement is empty if the fit has no such thing."""

    data: Statement = ()
    """X and Y."""
    equations: Statement = ()
    inverse: Statement = ()
    remark: str = ""
    cells: Cells = ()
    """The square matrices and the vectors beside them, with every digit."""


def working_of(fit: Fit, progress: Progress) -> Working:
    """Return the normal equations of a closed form. Any other fit has its curvature instead."""
    names = derivable_names(fit.frame, fit.spec)
    if fit.frame.network:
        return Working(remark="A network has no normal equations, and no covariance matrix.")
    if len(names) > MAX_PARAMETERS:
        return Working(remark=f"The matrices are shown for up to {MAX_PARAMETERS} parameters.")
    if fit.closed_form and not fit.frame.is_summarized:  # its Y is not known value by value
        return _normal_equations(fit, progress)
    return _curvature(fit, names)


def _normal_equations(fit: Fit, progress: Progress) -> Working:
    solved = fit.closed_form
    assert solved
    names = fit.frame.coefficient_names
    weighted = "W" if fit.frame.weighting else ""
    title = f"Xᵀ{weighted}X"
    right_title = f"Xᵀ{weighted}Y"
    products = _cross_products(fit, progress)
    right = products[:, -1:]
    theta = fit.best_theta[: len(names), None]
    redundant = list(solved.redundant)
    equations: Statement = [
        Matrix(title, products[:, :-1], names, (), redundant, redundant),
        Matrix("θ", theta, redundant_rows=redundant),
        "=",
        Matrix(right_title, right, redundant_rows=redundant),
    ]

    kept = solved.estimable
    kept_names = [names[index] for index in kept]
    inverse = solved.root @ solved.root.T
    solution: Statement = [
        Matrix("θ", theta[kept], kept_names),
        "=",
        Matrix(_inverse_title(f"({title})", len(kept) < len(names)), inverse),
        Matrix(right_title, right[kept]),
    ]

    remark = f"{title} has full rank, {len(names)}, so exactly one θ solves these equations."
    if redundant:
        repeated = listed([names[index] for index in redundant])
        remark = (
            f"X has rank {solved.rank} of {len(names)}: {repeated} can be made from the other "
            f"columns.\nSo {title} has no inverse, and many θ solve the equations. "
            f"This one has 0 for {repeated}."
        )
    cells = [
        *_cells(title, names, [*names, right_title, "θ"], np.hstack([products, theta])),
        [],
        *_cells("Its inverse", kept_names, kept_names, inverse),
    ]
    return Working(_data(fit), equations, solution, remark, cells)


def _curvature(fit: Fit, names: list[str]) -> Working:
    """Return the observed information of a likelihood, or JᵀWJ for least squares."""
    weighted = "W" if fit.frame.weighting else ""
    title = f"Jᵀ{weighted}J" if fit.model.by_squares else "Information"
    if fit.model.is_penalized:
        title += " + penalty"
    basis = np.eye(len(fit.parameters))[:, fit.parameters.in_objective]
    matrix = fit.objective.terms.evaluate(fit.best_theta).curvature(basis) / 2
    linearization = fit.linearization
    kept_names = [names[index] for index in linearization.estimable]
    inverse = linearization.root @ linearization.root.T
    is_part = len(kept_names) < len(names)
    is_one_word = title == "Information"
    inverse_title = _inverse_title(title if is_one_word else f"({title})", is_part)

    meaning = "The information is the curvature of −log-likelihood at the estimates."
    if fit.model.by_squares:
        meaning = "J, the slope of each fitted value in each parameter, takes the place of X."
    if fit.model.has_x_errors:
        meaning += " It is taken at the nearest points, and W there allows for the errors in X."
    remark = f"This model has no closed form. {meaning}"
    if fit.model.is_penalized:
        remark = f"{meaning} A ridge adds to the diagonal, and a lasso adds no curvature."
    if is_part:
        lacking = listed([name for name in names if name not in kept_names])
        reason = "the lasso holds at 0" if fit.model.l1_ratio else "the data do not determine here"
        remark += f" Its inverse is without {lacking}, which {reason}."
    cells = [
        *_cells(title, names, names, matrix),
        [],
        *_cells("Its inverse", kept_names, kept_names, inverse),
    ]
    data = _data(fit) if fit.frame.has_terms else ()
    solution = [Matrix(inverse_title, inverse, kept_names)] if kept_names else []
    return Working(data, [Matrix(title, matrix, names)], solution, remark, cells)


def _data(fit: Fit) -> Statement:
    """Return the first rows and the last of X and Y, and of any weights."""
    frame = fit.frame
    count = len(frame)
    lacks_rows = count > MAX_SHOWN
    parts = [slice(0, FIRST_ROWS), slice(count - 1, count)] if lacks_rows else [slice(0, count)]
    x = np.vstack([frame.matrix.block(rows).high for rows in parts])
    redundant = list(fit.factorization.redundant) if fit.factorization else []
    data: list[Matrix | str] = [
        Matrix("X", x, (), frame.matrix.design.names, (), redundant, lacks_rows)
    ]
    label = frame.response.label if frame.offset is None else f"{frame.response.label} − offset"
    vectors = [("Y", label, frame.less_offset.y)]
    if frame.weighting or frame.spread:
        vectors.append(("diag W", "weight", fit.weights))
    for symbol, name, values in vectors:
        some = np.concatenate([values[rows] for rows in parts])
        data += [APART, Matrix(symbol, some[:, None], (), [name], lacks_rows=lacks_rows)]
    return data


def _cross_products(fit: Fit, progress: Progress) -> Floats:
    """Return XᵀWX with XᵀWY as a last column, summed over blocks of rows."""
    frame = fit.frame
    count = len(fit.frame.coefficient_names)
    total = np.zeros((count, count + 1))
    for rows in frame.matrix.blocks():
        progress.report("Working", rows.start / len(frame))
        x = frame.matrix.block(rows).high
        total += (x.T * frame.weights[rows]) @ np.column_stack([x, frame.less_offset.y[rows]])
    # What is left of a sum that cancels, as for orthogonal columns, is only rounding.
    lengths = np.sqrt(np.diag(total))
    total[:, :-1][np.abs(total[:, :-1]) < 1e-14 * np.outer(lengths, lengths)] = 0
    return total


def _inverse_title(title: str, is_part: bool) -> str:
    return f"{title}⁻¹, of the rest" if is_part else f"{title}⁻¹"


def _shown(count: int) -> list[int | None]:
    if count <= MAX_SHOWN:
        return list(range(count))
    return [*range(MAX_SHOWN - 2), None, count - 1]


def _cells(title: str, rows: Sequence[str], columns: Sequence[str], matrix: Floats) -> Cells:
    lines = zip(rows, matrix.tolist(), strict=True)
    return [[title, *columns], *([name, *line] for name, line in lines)]
