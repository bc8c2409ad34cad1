"""Fits every library curve that suits some rows, alone and on a baseline."""

from functools import cache

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import orthonormal_columns
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Leaves, Program
from regstudio.expressions.tree import Name
from regstudio.feedback.progress import Progress
from regstudio.models.curves import lines, saturation
from regstudio.models.curves.curve import Curve
from regstudio.models.curves.guessing import geometric
from regstudio.models.curves.registry import CURVES
from regstudio.studies.finding.curve_sums import (
    Baseline,
    CurveSum,
    SortedRows,
    compiled,
    fit_sums,
)

FEWEST_CYCLES = 0.75
FIRST_STEPS = 6
FURTHER_STEPS = 60
HOPELESS = 5.0
"""After the first steps, a curve whose RSS is so many times the best one's is given up."""


@quietly
def curve_fits(rows: SortedRows, progress: Progress) -> list[CurveSum]:
    """Return the fits of the curves that take as many columns as the rows have, the best first."""
    begun = []
    for curve in CURVES.values():
        if len(curve.variables) == len(rows.inputs) and _suits(curve, rows):
            progress.report(f"Fitting {curve.title}")
            begun.append(_begun(curve, rows))
    least = min((one.rss for fits in begun for one in fits), default=0.0)
    finished = []
    for fits in begun:
        progress.report(progress.label)
        hopeful = [one for one in fits if one.rss <= HOPELESS * least or _is_plain(one, fits)]
        if hopeful:
            # An asymmetric curve's mirror image is only like it, and has to be fitted in turn.
            starts = np.array([one.shape.in_order(one.theta) for one in hopeful])
            baselines = [one.baseline for one in hopeful]
            finished += fit_sums(rows, hopeful[0].shape, starts, baselines, FURTHER_STEPS)
    best: dict[tuple[Curve, Baseline], CurveSum] = {}
    for one in sorted(filter(_is_natural, finished), key=lambda one: one.score):
        best.setdefault((one.shape.curve, one.baseline), one)
    return _distinct(list(best.values()))


def _distinct(fits: list[CurveSum]) -> list[CurveSum]:
    """Of curves that are one under several names, keep the plainest, and then the library's first.

    Otherwise rounding would decide between Michaelis-Menten and one-site binding.
    """
    places = {curve: place for place, curve in enumerate(CURVES.values())}

    def oddness(one: CurveSum) -> tuple[bool, bool, int]:
        is_upside_down = bool((one.theta[0, one.shape.linear] < 0).all())
        return bool(one.baseline), is_upside_down, places[one.shape.curve]

    kept: list[CurveSum] = []
    for one in sorted(fits, key=oddness):
        twins = (other for other in kept if abs(other.score - one.score) < 0.1)
        if not any(
            np.sum((other.residuals - one.residuals) ** 2) < 1e-4 * one.rss for other in twins
        ):
            kept.append(one)
    return sorted(kept, key=lambda one: one.score)


def _is_plain(one: CurveSum, fits: list[CurveSum]) -> bool:
    """Say whether a fit is a curve's best without a baseline, which is worth having if simple."""
    return one is next((other for other in fits if not other.baseline), None)


def _suits(curve: Curve, rows: SortedRows) -> bool:
    """Say whether the rows are enough for a curve, and in its domain.

    A curve whose example starts at 0 may be over any x. One that is drawn over a log axis, or that
    takes a second column, is over doses.
    """
    is_of_doses = curve.log_x or curve.second or curve.family == saturation.FAMILY
    if is_of_doses and min(column.min() for column in rows.inputs) < 0:
        return False
    return len(curve.example) < len(np.unique(np.column_stack(rows.inputs), axis=0))


def _begun(curve: Curve, rows: SortedRows) -> list[CurveSum]:
    """Take the first steps from the curve's own guesses, on each baseline that it can have."""
    shape = compiled(curve)
    baselines = _baselines_of(curve)
    x, *others = rows.inputs

    def guessed(y: Floats) -> list[float]:
        guess = curve.guess(x, y, *others)
        return [guess.get(name, 1.0) for name in shape.names]

    plain = guessed(rows.y)
    starts = [(plain, baseline) for baseline in baselines]
    if (0,) in baselines and not curve.peak:  # a peak's guess allows for a baseline
        # A curve without a level of its own is near 0 at one end or the other.
        edge = max(len(x) // 20, 1)
        for level in (rows.y[:edge].mean(), rows.y[-edge:].mean()):
            lowered = guessed(rows.y - level)
            starts += [(lowered, baseline) for baseline in baselines[1:]]
    if 1 in baselines[-1] and curve.midpoint:
        # A step on a slope is flat for most of its length, once that slope is taken away.
        starts.append((guessed(rows.y - _usual_slope(rows) * x), baselines[-1]))
    theta = np.array([[start] for start, _ in starts])
    return fit_sums(rows, shape, theta, [baseline for _, baseline in starts], FIRST_STEPS)


def _usual_slope(rows: SortedRows) -> float:
    """Return the median of the slopes between stretches of neighboring rows."""
    x, y = (
        [part.mean() for part in np.array_split(one, 8) if part.size] for one in (rows.x, rows.y)
    )
    return float(np.nan_to_num(np.median(np.diff(y) / np.diff(x))))


@cache
def _baselines_of(curve: Curve) -> list[Baseline]:
    """Return no baseline, a constant and a line, less what the curve's own parameters give."""
    if curve.family == lines.FAMILY:
        return [()]
    shape = compiled(curve)
    low, high = curve.domain
    x = geometric(low, high, 40) if curve.log_x else np.linspace(low, high, 41)[1:]
    inputs = [x, np.resize(curve.second_values or [0.0], len(x))][: len(curve.variables)]
    example = np.array([float(curve.example[name]) for name in shape.names])
    basis = orthonormal_columns(shape.with_jacobian(inputs, example)[1:])
    lacking = tuple(n for n in (0, 1) if not np.allclose(basis @ (x**n @ basis), x**n))
    return list(dict.fromkeys([(), lacking[:1], lacking]))


def _is_natural(fitted: CurveSum) -> bool:
    """Say whether what a curve reports is in its range, as a decay's half-life is above 0.

    A wave must also be seen to swing, since a piece of one can pass for any bend.
    """
    curve = fitted.shape.curve
    theta = fitted.shape.in_order(fitted.theta[0])
    values = CONSTANTS | dict(zip(fitted.shape.names, theta, strict=True))
    leaves: Leaves = {Name(name): np.float64(value) for name, value in values.items()}
    if values.get("frequency", np.inf) * np.ptp(fitted.rows.x) < FEWEST_CYCLES:
        return False
    for name, (low, high) in curve.ranges.items():
        if name in curve.derived:
            (value,) = Program([parse(curve.derived[name])])(leaves)
            if not low <= value <= high:
                return False
    return True
