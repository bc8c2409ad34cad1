"""Which groups are so alike that the same random starts suit them all."""

from collections.abc import Sequence

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.fitting.model.frame import ModelFrame
from regstudio.models.grouped import members_of


def alike(frame: ModelFrame, members: Sequence[Indices]) -> list[Indices]:
    """Sort sets of rows into classes that one set of draws can serve. Return their numbers.

    Within a class, each input of the equation has about the same range, and y the same scale.
    """
    assert frame.equation
    rows = np.concatenate(members)
    firsts = np.cumsum([0, *map(len, members[:-1])])

    def ends_of(values: Floats) -> tuple[Floats, Floats]:
        finite = np.where(np.isfinite(values[rows]), values[rows], np.nan)
        low = np.nan_to_num(np.fmin.reduceat(finite, firsts))
        return low, np.nan_to_num(np.fmax.reduceat(finite, firsts))

    def octaves(sizes: Floats) -> Floats:
        return np.asarray(np.log2(sizes / np.median(sizes)))

    low, high = ends_of(frame.y)
    keys = [np.round(octaves(high - low) / 4)]
    for low, high in map(ends_of, frame.equation.inputs):
        scales = np.round(octaves(high - low))
        middles = (low + high) / 2
        spans = np.median(high - low) * 2**scales
        keys += [scales, np.round(2 * (middles - np.median(middles)) / spans)]
    _, classes = np.unique(np.nan_to_num(keys).T, axis=0, return_inverse=True)
    return members_of(classes.ravel().astype(float), classes.max() + 1)
