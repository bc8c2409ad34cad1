"""Sets of rows, as rising indices. None of this sorts, so it is quick for millions."""

from collections.abc import Sequence

import numpy as np

from regstudio.compute.arrays import Indices, Mask

NO_ROWS: Indices = np.empty(0, np.intp)


def union(parts: Sequence[Indices]) -> Indices:
    """The rows that are in any of the sets, in rising order."""
    last = max((int(part.max(initial=-1)) for part in parts), default=-1)
    marked = np.zeros(last + 1, bool)
    for part in parts:
        marked[part] = True
    return np.flatnonzero(marked)


def among(rows: Indices, selection: Indices) -> Mask:
    """Whether each of `rows` is in `selection`, which must be in rising order."""
    if not selection.size:
        return np.zeros(len(rows), bool)
    return np.asarray(selection.take(selection.searchsorted(rows), mode="clip") == rows)
