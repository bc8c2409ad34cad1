"""What depends on the order of a column's values, with no long call and no copy of them all."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import MOST_ROWS, blocks, folded, mapped
from regstudio.compute.quiet import quietly

PROBE_ROWS = 512
"""About how many rows of each block are sampled to bracket a quantile."""


class Extent(NamedTuple):
    """The least, the greatest and the sum of some values. All three are NaN if any value is."""

    low: float
    high: float
    total: float

    @property
    def largest(self) -> float:
        """The largest absolute value."""
        return max(-self.low, self.high)

    @property
    def span(self) -> float:
        """The distance from the least value to the greatest."""
        return self.high - self.low

    def joined(self, other: "Extent") -> "Extent":
        """The extent of these values and the other's together."""
        low = np.minimum(self.low, other.low)
        high = np.maximum(self.high, other.high)
        return Extent(float(low), float(high), self.total + other.total)


@quietly
def extent_of(values: Callable[[slice], Floats], length: int) -> Extent:
    """Find the extent of `length` rows, of which `values` gives a block at a time."""

    def of(rows: slice) -> Extent:
        part = values(rows)
        return Extent(float(part.min()), float(part.max()), float(part.sum()))

    pieces = blocks(length, most=4 * MOST_ROWS)  # since there is so little to do for each row
    return folded(of, pieces, Extent.joined) if length else Extent(np.inf, -np.inf, 0)


def distinct(values: Callable[[slice], Floats], length: int) -> Floats:
    """Find the distinct values of `length` rows, in rising order and without NaN or −0."""

    def of(rows: slice) -> Floats:
        part = values(rows)
        return np.unique(part[~np.isnan(part)])

    by_block = mapped(of, blocks(length))
    return np.unique(np.concatenate(by_block)) + 0.0  # the sum turns −0 into 0


def quantiles(values: Callable[[slice], Floats], length: int, shares: Sequence[float]) -> Floats:
    """Compute quantiles as numpy does, of what `values` gives for each block.

    It may leave some rows out.
    """
    pieces = blocks(length)
    if len(pieces) == 1:
        return np.quantile(values(pieces[0]), shares)

    def probed(rows: slice) -> Floats:
        part = values(rows)
        return part[:: len(part) // PROBE_ROWS + 1].copy()

    probe = np.concatenate(mapped(probed, pieces))
    return np.array([_quantile(values, pieces, share, probe) for share in shares])


def median_of(values: Floats) -> float:
    """Compute the median of an array, block by block."""
    return float(quantiles(values.__getitem__, len(values), [0.5])[0])


def _quantile(
    values: Callable[[slice], Floats], pieces: list[slice], share: float, probe: Floats
) -> float:
    """Compute one quantile, putting in order only the values in a bracket about it.

    A bracket that misses is widened.
    """
    margin = 2 / np.sqrt(len(probe))
    while True:
        low = np.quantile(probe, share - margin) if share > margin else -np.inf
        high = np.quantile(probe, share + margin) if share + margin < 1 else np.inf
        count, below, inside = _bracketed(values, pieces, low, high)
        place = share * (count - 1) - below
        if 0 <= place <= len(inside) - 1:
            ends = [int(np.floor(place)), int(np.ceil(place))]
            return float(np.quantile(np.partition(inside, ends)[ends], place - ends[0]))
        margin *= 4


def _bracketed(
    values: Callable[[slice], Floats], pieces: list[slice], low: float, high: float
) -> tuple[int, int, Floats]:
    """Return the number of values, the number below `low`, and those from `low` to `high`."""

    def of(rows: slice) -> tuple[int, int, Floats]:
        part = values(rows)
        below = part < low
        return len(part), int(np.count_nonzero(below)), part[~(below | (part > high))]

    counts, belows, insides = zip(*mapped(of, pieces), strict=True)
    return sum(counts), sum(belows), np.concatenate(insides)


def even_shares(numbers: Indices) -> Floats:
    """Return a share from 0 to 1 for each whole number, so that any run of them is spread evenly.

    They stand in for uniform draws. Each is the last plus the golden ratio, less the whole part.
    """
    return np.asarray((numbers + 0.5) * ((math.sqrt(5) - 1) / 2) % 1)
