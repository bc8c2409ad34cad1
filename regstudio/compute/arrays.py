"""The kinds of array that the whole program passes around, and quick forms of common calls.

On the few values of a small fit, `any`, `all`, `array_equal`, `broadcast_to`, `eye` and `norm`
spend most of their time on their options. The functions here give the same answers much faster.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

_SMALL_IDENTITIES = [np.eye(size) for size in range(16)]
for _matrix in _SMALL_IDENTITIES:
    _matrix.setflags(write=False)


def any_of(mask: Mask) -> bool:
    """Say whether any value is true."""
    # To search a mask's bytes is quicker than any of numpy's reductions.
    return 1 in mask.tobytes("A")


def all_finite(values: Floats) -> bool:
    """Say whether no value is infinite or NaN."""
    return 0 not in np.isfinite(values).tobytes("A")


def are_equal(one: Floats, other: Floats) -> bool:
    """Say whether two short vectors have the same values. NaN equals nothing."""
    return bool(one.tolist() == other.tolist())


def broadcast(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Return the values at a shape, which they usually have already."""
    return values if values.shape == shape else np.broadcast_to(values, shape)


def identity(size: int) -> Floats:
    """Return an identity matrix, which must not be changed."""
    return _SMALL_IDENTITIES[size] if size < len(_SMALL_IDENTITIES) else np.eye(size)


def repeated(value: float, length: int) -> Floats:
    """Return a read-only vector in which one stored value stands for every entry."""
    return np.ndarray(length, np.float64, np.float64(value).tobytes(), strides=(0,))


def scattered(count: int, most: int) -> Indices:
    """Return all of `count` places, or at most `most` that are spread over them, in order.

    Each is random within its stretch. At even intervals they could all be of one dose.
    """
    stride = max(math.ceil(count / most), 1)
    firsts = np.arange(0, count, stride)
    return firsts + np.random.default_rng(0).integers(np.minimum(stride, count - firsts))


def length_of(vector: Floats) -> float:
    """Return a vector's Euclidean length."""
    return math.sqrt(vector.dot(vector))


def column_lengths(matrix: Floats) -> Floats:
    """Return the Euclidean length of each column."""
    lengths: Floats = np.sqrt(np.vecdot(matrix.T, matrix.T))
    return lengths


def as_divisors(lengths: Floats) -> Floats:
    """Return lengths with 1 in place of 0."""
    return np.where(lengths > 0, lengths, 1) if any_of(lengths == 0) else lengths
