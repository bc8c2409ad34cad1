"""Natural cubic splines, in the basis of R's `ns`.

Each column of the basis is written as an expression of x with its knots as constants. So new rows
get the fitted knots, and a spline is exported like any other term.
"""

from math import factorial

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.tree import Call, Node, Number, Operation

MAX_DF = 50
ORDER = 4
"""The number of coefficients of a cubic."""


def df_of(factor: Node | None) -> int | None:
    """Return the number of columns of `ns(x, 4)` or `ns(x, df=4)`, or None for anything else."""
    match factor:
        case Call("ns", (_, Number(df)), ()) | Call("ns", (_,), (("df", Number(df)),)):
            return int(df) if df in range(1, MAX_DF + 1) else None
    return None


def knots_of(values: Floats, df: int) -> Floats | None:
    """Return the ends of some values, with df − 1 evenly spaced quantiles between them.

    As in R, a quantile that falls on an end moves an eighth of the way to the next one.
    Return None if there is no next one, or if so many fall together that the curve would break.
    """
    knots = np.quantile(values, np.linspace(0, 1, df + 1))
    inner = knots[1:-1]  # a view
    for end in (knots[0], knots[-1]):
        others = inner[inner != end]
        if others.size:
            inner[inner == end] += (others[np.argmin(np.abs(others - end))] - end) / 8
    distinct, counts = np.unique(knots, return_counts=True)
    if len(distinct) < 2 or max(counts[0], counts[-1]) > 1 or counts.max() >= ORDER:
        return None
    return np.asarray(knots)


def natural_basis(x: Node, knots: Floats) -> list[Node]:
    """Return the columns of the basis. Each is 0 at the first knot, and straight past the ends."""
    from scipy.interpolate import BSpline  # it takes 0.2 s to import

    width = knots[-1] - knots[0]
    shares = (knots - knots[0]) / width
    padded = np.pad(shares, ORDER - 1, mode="edge")
    count = len(padded) - ORDER
    # The first B-spline is left out, since the intercept takes its place.
    b_splines = np.eye(count)[:, 1:]
    curvatures = BSpline(padded, b_splines, ORDER - 1)([0.0, 1.0], nu=2)
    basis = BSpline(padded, b_splines @ _null_space(curvatures), ORDER - 1)

    starts, places = np.unique(knots, return_index=True)
    # Each piece is the Taylor polynomial at its first knot, as [column, piece, power].
    taylor = [basis(shares[places], nu=n) / factorial(n) / width**n for n in range(ORDER)]
    pieces = np.array(taylor).T
    pieces = np.concatenate([pieces[:, :1], pieces], axis=1)
    pieces[:, [0, -1], 2:] = 0
    return [_piecewise(x, starts.tolist(), column.tolist()) for column in pieces]


def _null_space(constraints: Floats) -> Floats:
    """Return orthonormal columns that the constraints take to 0.

    Any such columns give the same fit. These Householder reflections give R's coefficients too.
    """
    rotation = np.eye(constraints.shape[1])
    for index, constraint in enumerate(constraints):
        normal = constraint @ rotation
        normal[:index] = 0
        normal[index] += np.linalg.norm(normal) * (-1 if normal[index] < 0 else 1)
        rotation -= np.outer(rotation @ normal, 2 * normal / (normal @ normal))
    return rotation[:, len(constraints) :]


def _piecewise(x: Node, knots: list[float], pieces: list[list[float]]) -> Node:
    """Join polynomials, of which one lies before the first knot and one after each knot."""
    tree = _polynomial(x, knots[-1], pieces[-1])
    for index in reversed(range(len(knots))):
        if any(pieces[index]) or any(pieces[index + 1]):
            piece = _polynomial(x, knots[max(index - 1, 0)], pieces[index])
            tree = Call("if", (Operation("<", (x, Number(knots[index]))), piece, tree))
    return tree


def _polynomial(x: Node, origin: float, coefficients: list[float]) -> Node:
    """Write a polynomial in x − origin by Horner's rule, given its coefficients, lowest first."""
    constant, *higher = coefficients
    if not any(higher):
        return Number(constant)
    distance = Operation("-", (x, Number(origin)))
    rest = Operation("*", (distance, _polynomial(x, origin, higher)))
    return Operation("+", (Number(constant), rest)) if constant else rest
