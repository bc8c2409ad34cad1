"""The lack-of-fit test, for least squares with replicates: rows that are alike in every predictor.

Their scatter about their own means is pure error, whatever the model. The rest of the RSS is how
far those means lie from the fit. If the model is right, both estimate the same variance.
"""

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices, any_of
from regstudio.compute.quiet import quietly
from regstudio.fitting.model.frame import ModelFrame

MAX_ROWS = 100_000
"""To look for replicates among more rows than this would take longer than the fit."""
KEYS = ("lack_of_fit_f", "lack_of_fit_df", "pure_error_df", "lack_of_fit_p_value")


def tests(
    frame: ModelFrame, places: Indices, weights: Floats, rss: Floats, rank: int
) -> list[dict[str, float]]:
    """Return the test's statistics for each of some fits. One with no replicates gets none.

    `places` and `weights` are of each fit's rows, as `[fit, row]`. Padding has a weight of 0.
    """
    if not _may_have_replicates(frame, frame.rows[places]):
        return [{}] * len(rss)
    is_present = weights > 0
    members = np.nonzero(is_present)[0]
    places = places[is_present]
    cells, firsts = _cells(frame, frame.rows[places], members)
    if len(firsts) == len(cells):
        return [{}] * len(rss)
    weights = weights[is_present]
    y = frame.y[places]
    y = y - y[firsts][cells]  # before the mean is taken, since y may be far from 0
    means = np.bincount(cells, weights * y) / np.bincount(cells, weights)
    pure = np.asarray(np.bincount(members, weights * (y - means[cells]) ** 2), np.float64)
    cell_counts = np.bincount(members[firsts])
    return _statistics(rss - pure, cell_counts - rank, pure, np.bincount(members) - cell_counts)


def _may_have_replicates(frame: ModelFrame, rows: Indices) -> bool:
    """Say whether any fit could have replicates. None can if the first predictor has no ties."""
    if not frame.statement.predictors:
        return True
    values = frame.table.by_name[frame.statement.predictors[0]].values[rows]
    values.sort()
    return any_of(values[:, 1:] == values[:, :-1])


def _cells(frame: ModelFrame, rows: Indices, members: Indices) -> tuple[Indices, Indices]:
    """Number the sets of replicates. Return the set of each row, and the first row of each set."""
    names = list(frame.statement.predictors)
    if frame.sharing:
        names.append(frame.sharing.groups.label)
    cells = members
    firsts = members.searchsorted(np.arange(members[-1] + 1))
    for name in names:
        cells, firsts = _split(cells, frame.table.by_name[name].values[rows])
        if len(firsts) == len(rows):
            break
    return cells, firsts


def _split(cells: Indices, values: Floats) -> tuple[Indices, Indices]:
    """Split each set of rows by one more predictor, and number the sets as `_cells` does."""
    order = np.lexsort((values, cells))
    cells = cells[order]
    values = values[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = (cells[1:] != cells[:-1]) | (values[1:] != values[:-1])
    cells[order] = is_first.cumsum() - 1
    return cells, order[is_first]


@quietly
def _statistics(
    lack: Floats, df: Indices, pure: Floats, pure_df: Indices
) -> list[dict[str, float]]:
    statistics = np.maximum(lack, 0.0) / df / (pure / pure_df)
    columns = (statistics, df, pure_df, special.fdtrc(df, pure_df, statistics))
    rows = zip(*(column.tolist() for column in columns), strict=True)
    has_test = (df > 0) & (pure_df > 0) & (pure > 0)
    return [
        dict(zip(KEYS, row, strict=True)) if is_tested else {}
        for row, is_tested in zip(rows, has_test.tolist(), strict=True)
    ]
