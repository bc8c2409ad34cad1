"""The lack-of-fit test, for least squares with replicates: rows that are alike in every predictor.

Their scatter about their own means is pure error, whatever the model. The rest of the RSS is how
far those means lie from the fit. If the model is right, both estimate the same variance.
"""

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices
from regstudio.fitting.model.frame import ModelFrame

MAX_ROWS = 100_000
"""To look for replicates among more rows than this would take longer than the fit."""


def tests(
    frame: ModelFrame, places: Indices, weights: Floats, rss: Floats, rank: int
) -> list[dict[str, float]]:
    """Return the test's statistics for each of some fits. One with no replicates gets none.

    `places` and `weights` are of each fit's rows, as `[fit, row]`. Padding has a weight of 0.
    """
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
    pure = np.bincount(members, weights * (y - means[cells]) ** 2)
    cell_counts = np.bincount(members[firsts])
    columns = (rss - pure, cell_counts - rank, pure, np.bincount(members) - cell_counts)
    return list(map(_statistics, *(column.tolist() for column in columns)))


def _cells(frame: ModelFrame, rows: Indices, members: Indices) -> tuple[Indices, Indices]:
    """Number the sets of replicates. Return the set of each row, and the first row of each set."""
    names = list(frame.statement.predictors)
    if frame.sharing:
        names.append(frame.sharing.groups.label)
    cells = members
    firsts = np.flatnonzero(np.diff(members, prepend=-1))
    for name in names:
        _, codes = np.unique(frame.table.by_name[name].values[rows], return_inverse=True)
        keys = cells * len(rows) + codes
        _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
        if len(firsts) == len(rows):
            break
    return cells, firsts


def _statistics(lack: float, df: int, pure: float, pure_df: int) -> dict[str, float]:
    if not (df > 0 and pure_df > 0 and pure > 0):
        return {}
    statistic = max(lack, 0.0) / df / (pure / pure_df)
    return {
        "lack_of_fit_f": statistic,
        "lack_of_fit_df": df,
        "pure_error_df": pure_df,
        "lack_of_fit_p_value": float(special.fdtrc(df, pure_df, statistic)),
    }
