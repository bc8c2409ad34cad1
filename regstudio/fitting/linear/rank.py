"""Finds the columns of X that repeat earlier ones. As in R, the later one is redundant."""

from dataclasses import dataclass, replace

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.twofloat import TwoFloat
from regstudio.data.table import Column, Kind, Table
from regstudio.fitting.linear.centering import Centering
from regstudio.fitting.model.frame import ModelFrame
from regstudio.models.design_matrix import BLOCK_ROWS, DesignMatrix

UNRESOLVED = 1e-13
"""Below this share of the columns that explain it, a float64 QR cannot see what is left."""
INPUT_ROUNDING = 1e-14
"""The relative error that a value in the data may have: spreadsheets save 15 digits."""


@dataclass(frozen=True, eq=False)
class Rank:
    """The division of the columns into estimable and aliased ones."""

    estimable: Indices
    inverse: Floats
    """The inverse of the triangular factor R of the estimable columns of C."""
    redundant: dict[int, Floats]
    """For each aliased column, the coefficients of the estimable columns of C that it equals."""


def rank_of(triangle: Floats, frame: ModelFrame, centering: Centering) -> Rank:
    """Find the estimable columns, given the R of a QR of C.

    The method is Gram-Schmidt on the columns of R, done twice for each.
    """
    count = triangle.shape[1]
    centered_size = np.linalg.norm(triangle, axis=0)
    full_size = centered_size + np.abs(centering.center / centering.unit) * centered_size[0]
    basis = np.zeros((len(triangle), count))
    inverse = np.zeros((count, count))
    estimable: list[int] = []
    redundant: dict[int, Floats] = {}
    for index in range(count):
        rank = len(estimable)
        rest = triangle[:, index]
        along = np.zeros(rank)
        for _ in range(2):
            share = basis[:, :rank].T @ rest
            rest = rest - basis[:, :rank] @ share
            along = along + share
        combination = np.zeros(count)
        combination[estimable] = -inverse[:rank, :rank] @ along
        combination[index] = 1
        left = float(np.linalg.norm(rest))
        is_unresolved = left <= UNRESOLVED * (np.abs(combination) @ centered_size)
        may_be_rounding = left <= INPUT_ROUNDING * (np.abs(combination) @ full_size)
        if is_unresolved or (may_be_rounding and _is_rounding(combination, frame, centering)):
            redundant[index] = -combination
            continue
        estimable.append(index)
        basis[:, rank] = rest / left
        inverse[: rank + 1, rank] = combination[estimable] / left
    rank = len(estimable)
    combinations = {index: weights[estimable] for index, weights in redundant.items()}
    return Rank(np.array(estimable, np.intp), inverse[:rank, :rank], combinations)


def _is_rounding(combination: Floats, frame: ModelFrame, centering: Centering) -> bool:
    """Whether changing the last digit of the data moves a combination by as much as its size.

    That tells `end = start + duration` in rounded timestamps, which is redundant, from the
    square of a timestamp, which is close to a line but is exactly known.
    """
    random = np.random.default_rng(0)
    rows = frame.rows[:: len(frame) // BLOCK_ROWS + 1]
    table = Table(tuple(frame.table.by_name[name].take(rows) for name in frame.columns))
    design = frame.matrix.design

    def perturb(column: Column) -> Column:
        if column.kind is not Kind.NUMBER or frame.category_of(column.name):
            return column
        return replace(column, values=column.values * random.normal(1, INPUT_ROUNDING, len(rows)))

    def combined(matrix: DesignMatrix) -> Floats:
        block = centering.exactly(matrix.block(slice(None)))
        return (block @ TwoFloat.of(combination[:, None])).high

    perturbed = Table(tuple(map(perturb, table.columns)))
    before = combined(design.matrix(frame.scope_for(table)))
    after = combined(design.matrix(frame.scope_for(perturbed)))
    return not np.linalg.norm(before) > 2 * np.linalg.norm(after - before)
