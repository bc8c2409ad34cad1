"""Numbers kept as the sum of two floats, which carries about 30 digits.

Sums and products are the error-free transformations of Knuth and Dekker. The matrix product
cuts its operands into slices so short that BLAS multiplies them exactly (Ozaki's scheme).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import Places, is_repeated, taken

_DEKKER_SPLIT = 2.0**27 + 1


@dataclass(frozen=True, eq=False)
class TwoFloat:
    """An array of numbers, each the sum of a float and the much smaller part that it rounds off."""

    high: Floats
    low: Floats

    @classmethod
    def of(cls, values: Floats) -> "TwoFloat":
        """Take plain floats as exact, with a low part of zero."""
        return cls(values, np.broadcast_to(0.0, values.shape))

    @property
    def transposed(self) -> "TwoFloat":
        """The transpose of a matrix."""
        return TwoFloat(self.high.T, self.low.T)

    @property
    def is_single(self) -> bool:
        """Whether a column is known to have no low part."""
        return is_repeated(self.low)

    def take(self, places: Places) -> "TwoFloat":
        """Select some rows, with no copy of what is whole or repeated."""
        return TwoFloat(taken(self.high, places), taken(self.low, places))

    def __getitem__(self, index: Any) -> "TwoFloat":
        return TwoFloat(self.high[index], self.low[index])

    def __neg__(self) -> "TwoFloat":
        return TwoFloat(-self.high, -self.low)

    def __add__(self, other: "TwoFloat") -> "TwoFloat":
        total, error = _exact_sum(self.high, other.high)
        return TwoFloat(*_exact_sum(total, error + (self.low + other.low)))

    def __sub__(self, other: "TwoFloat") -> "TwoFloat":
        return self + -other

    def __mul__(self, other: "TwoFloat") -> "TwoFloat":
        product, error = _exact_product(self.high, other.high)
        cross = self.high * other.low + self.low * other.high
        return TwoFloat(*_exact_sum(product, error + cross))

    def __pow__(self, exponent: int) -> "TwoFloat":
        if exponent == 1:
            return self
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root

    def __matmul__(self, other: "TwoFloat") -> "TwoFloat":
        """Multiply matrices, to about 28 digits of a row's largest times a column's largest."""
        bits = (52 - self.high.shape[1].bit_length()) // 2
        a1, a2, a3 = _slices(self, bits, axis=1)
        b1, b2, b3 = _slices(other, bits, axis=0)
        rest = a1 @ b3 + a2 @ (b2 + b3) + a3 @ other.high
        middle = TwoFloat(*_exact_sum(a1 @ b2, a2 @ b1))
        return TwoFloat(*_exact_sum(a1 @ b1, rest)) + middle


def _exact_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return a + b rounded, and its rounding error (Knuth's TwoSum)."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _halves(a: Floats) -> tuple[Floats, Floats]:
    """Split floats into two parts so short that their products are exact (Dekker's split)."""
    scaled = a * _DEKKER_SPLIT
    upper = scaled - (scaled - a)
    return upper, a - upper


def _exact_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return a·b rounded, and its rounding error (Dekker's TwoProduct)."""
    product = a * b
    a1, a2 = _halves(a)
    b1, b2 = _halves(b)
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _slices(matrix: TwoFloat, bits: int, axis: int) -> tuple[Floats, Floats, Floats]:
    """Cut out the leading `bits`, the next `bits` and the rest, on one grid along `axis`."""
    largest = np.abs(matrix.high).max(axis=axis, keepdims=True, initial=0.0)
    # Adding and then subtracting a large number rounds to a multiple of its last bit.
    rounder = np.ldexp(1.5, np.frexp(largest)[1] + 52 - bits)
    first = (matrix.high + rounder) - rounder
    rest = matrix.high - first
    rounder *= 2.0**-bits
    second = (rest + rounder) - rounder
    return first, second, (rest - second) + matrix.low
