"""The least-squares periodogram of Lomb and Scargle, for points at any spacing.

It gives, for each frequency, the share of a signal's variance that a sine wave explains.
The points are moved to the nearest of many fine bins, so that two FFTs give every sum.
"""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly

CYCLES_PER_POINT = 20
"""Uneven points can show a wave that is faster than their spacing. This is how far we look."""
MAX_CYCLES = 2**16
BINS_PER_CYCLE = 8
STEPS_PER_CYCLE = 4
"""The least number of frequencies that are tried from one whole number of cycles to the next."""


class Periodogram(NamedTuple):
    """The share of the variance that a wave explains, by its number of cycles over the range."""

    cycles: Floats
    shares: Floats

    def highest(self, count: int) -> Indices:
        """Return the places of the highest peaks, the highest first."""
        padded = np.pad(self.shares, 1)
        tops = np.flatnonzero((self.shares > padded[:-2]) & (self.shares >= padded[2:]))
        return tops[np.argsort(-self.shares[tops])[:count]]


@quietly
def periodogram(x: Floats, y: Floats, most_cycles: float = MAX_CYCLES) -> Periodogram:
    """Return the periodogram of y, less its straight trend. x must be finite and vary."""
    position = (x - x.min()) / np.ptp(x)
    centered = position - position.mean()
    y = y - y.mean() - centered * (centered @ y) / (centered @ centered)
    y = y / np.linalg.norm(y)

    limit = min(_most_cycles(position), most_cycles, MAX_CYCLES)
    length = 2 ** int(np.ceil(np.log2(max(limit, 32) * BINS_PER_CYCLE * STEPS_PER_CYCLE)))
    bin_count = length // STEPS_PER_CYCLE
    bins = np.rint(position * bin_count).astype(np.intp)
    steps = np.arange(1, int(limit * STEPS_PER_CYCLE) + 1)
    signal = np.fft.rfft(np.bincount(bins, y), length)[steps]
    window = np.fft.rfft(np.bincount(bins), length) / len(x)

    # The centered sine and cosine have the variances (spread ± |skew|)/2 along their own axes.
    spread = 1 - np.abs(window[steps]) ** 2
    skew = window[2 * steps] - window[steps] ** 2
    turned = signal * np.exp(-0.5j * np.angle(skew))
    floor = 1e-2 * spread + 1e-12  # where the points hide one of the two, binning would decide
    gains = turned.real**2 / (spread + np.abs(skew))
    gains += turned.imag**2 / np.maximum(spread - np.abs(skew), floor)
    return Periodogram(steps / STEPS_PER_CYCLE, np.nan_to_num(2 * gains / len(x), posinf=0))


def nyquist_cycles(x: Floats) -> float:
    """Return the cycles over the range of x at which a wave has two points a cycle, typically."""
    gaps = np.diff(np.unique(x[np.isfinite(x)]))
    if not gaps.size:
        return 1.0
    return float(max(gaps.sum() / np.median(gaps), len(gaps)) / 2)


def _most_cycles(position: Floats) -> float:
    """Return how far to look. On a regular grid, faster waves only repeat the slower ones."""
    gaps = np.diff(np.unique(position))
    multiples = gaps / gaps.min()
    if np.abs(multiples - np.rint(multiples)).max() < 0.01:
        return float(0.5 / gaps.min())
    return float(CYCLES_PER_POINT * len(gaps))
