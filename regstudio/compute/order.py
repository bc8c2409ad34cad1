"""What depends on the order of a column's values, with no long call and no copy of them all."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import MOST_ROWS, blocks, folded, mapped

PROBE_ROWS = 512
"""Of each block, from which a quantile is bracketed."""


class Extent(NamedTuple):
    """All three are NaN if any value is."""

    low: float
    high: float
    total: float

    @property
    def largest(self) -> float:
        return max(-self.low, self.high)

    @property
    def span(self) -> float:
        return self.high - self.low

    def joined(self, other: "Extent") -> "Extent":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Extent(float(low), float(high), self.total + other.total)


def extent_of(values: Callable[[slice], Floats], length: int) -> Extent:
    def of(rows: slice) -> Extent:
        part = values(rows)
        return Extent(float(part.min()), float(part.max()), float(part.sum()))

    pieces = blocks(length, most=4 * MOST_ROWS)  # since there is so little to do for each row
    with np.errstate(all="ignore"):
        return folded(of, pieces, Extent.joined) if length else Extent(np.inf, -np.inf, 0)


def distinct(values: Callable[[slice], Floats], length: int) -> Floats:
    """In order, without NaN or −0."""

    def of(rows: slice) -> Floats:
        part = values(rows)
        return np.unique(part[~np.isnan(part)])

    return np.unique(np.concatenate(mapped(of, blocks(length)))) + 0.0


def quantiles(values: Callable[[slice], Floats], length: int, shares: Sequence[float]) -> Floats:
    """As numpy's, of what `values` gives for each block, which may leave some rows out."""
    pieces = blocks(length)
    if len(pieces) == 1:
        return np.quantile(values(pieces[0]), shares)

    def probed(rows: slice) -> Floats:
        part = values(rows)
        return part[:: len(part) // PROBE_ROWS + 1].copy()

    probe = np.concatenate(mapped(probed, pieces))
    return np.array([_quantile(values, pieces, share, probe) for share in shares])


def median_of(values: Floats) -> float:
    return float(quantiles(values.__getitem__, len(values), [0.5])[0])


def _quantile(
    values: Callable[[slice], Floats], pieces: list[slice], share: float, probe: Floats
) -> float:
    """Only the values in a bracket about it are put in order. One that misses is widened."""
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
    def of(rows: slice) -> tuple[int, int, Floats]:
        part = values(rows)
        below = part < low
        return len(part), int(np.count_nonzero(below)), part[~(below | (part > high))]

    counts, belows, insides = zip(*mapped(of, pieces), strict=True)
    return sum(counts), sum(belows), np.concatenate(insides)
