"""Chooses the number and the shape of a spectrum's peaks, and its baseline.

Peaks are added one at a time, where one would help the most or by splitting one in two, until the
BIC stops falling. Each is then left out in turn, on every baseline, since an early peak may only
have stood in for later ones or for the baseline.
"""

from operator import attrgetter

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import orthonormal_columns
from regstudio.feedback.progress import Progress
from regstudio.models.curves.guessing import geometric, span
from regstudio.models.curves.registry import CURVES
from regstudio.studies.finding.curve_sums import (
    Baseline,
    CurveSum,
    SortedRows,
    compiled,
    fit_sums,
)

MAX_PEAKS = 12
ROWS_A_PEAK = 8
"""The fewest rows that a spectrum must have for each of its peaks."""
SIMPLE_PARAMETERS = 4
BASELINES: tuple[Baseline, ...] = ((), (0,), (0, 1), (0, 1, 2))
HALF_WIDTHS = {
    "gaussian": {"width": 0.8493},
    "lorentzian": {"width": 1.0},
    "pseudo_voigt": {"width": 1.0},
    "voigt": {"gaussian_width": 0.52, "lorentzian_width": 0.61},
}
"""For each shape, the widths of a peak that has fallen to a half at a distance of 1."""
_score = attrgetter("score")


def may_be_a_spectrum(fits: list[CurveSum]) -> bool:
    """Say whether sums of peaks are worth a try, given the fits of single curves, the best first.

    They are not if a simple curve that is no peak leaves only noise.
    """
    if not fits or len(np.unique(fits[0].rows.x)) < 2 * ROWS_A_PEAK:
        return False
    best = fits[0]
    if best.shape.curve.peak or best.theta.size > SIMPLE_PARAMETERS:
        return True
    residuals = best.residuals
    return bool(residuals[1:] @ residuals[:-1] > 2.5 * best.rss / np.sqrt(len(residuals)))


@quietly
def peak_sums(rows: SortedRows, progress: Progress) -> list[CurveSum]:
    """Return, for each shape, the best sum of peaks and those with a peak more and a peak fewer."""
    ladders = {sign: _grown(rows, sign, progress) for sign in _likely_signs(rows)}
    sign = min(ladders, key=lambda one: min(map(_score, ladders[one]), default=np.inf))
    if not (ladder := ladders[sign]):
        return []
    count = len(min(ladder, key=_score).theta)
    sums = []
    for name in HALF_WIDTHS:
        progress.report(f"Fitting {CURVES[name].title}s")
        found: dict[int, CurveSum] = {}
        # A pure shape may need a peak more than the mixed one did.
        for one in ladder[max(count - 2, 0) : count + (name in ("gaussian", "lorentzian"))]:
            starts = np.tile(_shaped(name, *_places(one)), (len(BASELINES), 1, 1))
            _keep(found, fit_sums(rows, compiled(CURVES[name]), starts, BASELINES, 25, sign))
        if not found:
            continue
        if name != "voigt":  # which is costly, and all but the same as the mixed shape
            _improve(found, sign, progress)
        best = min(found.values(), key=_score)
        sums += [one for n, one in found.items() if abs(n - len(best.theta)) <= 1]
    return sums


def _likely_signs(rows: SortedRows) -> set[int]:
    """Return 1 for peaks, -1 for dips, or both if the ends and the skewness disagree."""
    edge = max(len(rows.y) // 20, 1)
    x_ends, y_ends = ([part[:edge].mean(), part[-edge:].mean()] for part in (rows.x, rows.y))
    above = rows.y - np.interp(rows.x, x_ends, y_ends)
    return {1 if one >= 0 else -1 for one in (above.mean(), np.mean((above - above.mean()) ** 3))}


def _grown(rows: SortedRows, sign: int, progress: Progress) -> list[CurveSum]:
    """Return sums of 1, 2, 3 and more peaks of the mixed shape, to one past the best number."""
    shape = compiled(CURVES["pseudo_voigt"])
    last = CurveSum(rows, shape, np.empty((0, len(shape.names))), BASELINES[2], np.inf)
    ladder: list[CurveSum] = []
    while len(ladder) < min(MAX_PEAKS, len(rows.y) // ROWS_A_PEAK):
        progress.report(f"Placing peak {len(ladder) + 1}")
        if not (larger := _raced(last, _with_one_more(last, sign), sign)):
            break
        last = larger[0]
        ladder.append(last)
        if len(ladder) > 1 and last.score > ladder[-2].score:
            break
    return ladder


def _improve(found: dict[int, CurveSum], sign: int, progress: Progress) -> None:
    """Try a peak more and a peak fewer than the best has, for as long as that gains."""
    tried = np.inf
    while (best := min(found.values(), key=_score)).score < tried - 0.5:
        progress.report(progress.label)
        tried = best.score
        count = len(best.theta)
        if count < min(MAX_PEAKS, len(best.rows.y) // ROWS_A_PEAK):
            _keep(found, _raced(best, _with_one_more(best, sign), sign))
        for one in (found.get(count + 1), best):
            if one and len(one.theta) > 1:
                fewer = [np.delete(one.theta, place, 0) for place in range(len(one.theta))]
                _keep(found, _raced(one, np.array(fewer), sign))


def _keep(found: dict[int, CurveSum], sums: list[CurveSum]) -> None:
    """Record the best of some sums, if it is the best so far with its number of peaks."""
    for one in filter(_is_plausible, sums):
        count = len(one.theta)
        found[count] = min(found.get(count, one), one, key=_score)


def _raced(before: CurveSum, starts: Floats, sign: int) -> list[CurveSum]:
    """Take a few steps from each start, and finish the two best on every baseline."""
    rows = before.rows
    baseline = max(before.baseline, BASELINES[2])
    begun = fit_sums(rows, before.shape, starts, [baseline] * len(starts), 5, sign)
    leaders = [one.theta for one in sorted(begun, key=lambda one: not _is_plausible(one))[:2]]
    if not leaders:
        return []
    starts = np.array([leaders[0]] * len(BASELINES) + leaders[1:])
    baselines = [*BASELINES, baseline][: len(starts)]
    return [*filter(_is_plausible, fit_sums(rows, before.shape, starts, baselines, 20, sign))]


def _with_one_more(fitted: CurveSum, sign: int) -> Floats:
    """Return starts with a new peak at each of its likeliest places, or with one peak split."""
    name = fitted.shape.curve.name
    starts = [np.vstack([fitted.theta, one]) for one in _shaped(name, *_best_places(fitted, sign))]
    for place, (center, width) in enumerate(zip(*_places(fitted), strict=True)):
        halves = _shaped(name, center + width * np.array([-0.4, 0.4]), np.full(2, 0.7 * width))
        starts.append(np.vstack([np.delete(fitted.theta, place, 0), halves]))
    return np.array(starts)


def _best_places(fitted: CurveSum, sign: int) -> tuple[Floats, Floats]:
    """Return the centers and half widths of a few new peaks that would lower the RSS the most.

    The other peaks make room for the new one, to first order.
    """
    rows = fitted.rows
    x = rows.x
    jacobian = fitted.shape.with_jacobian(rows.inputs, fitted.theta)[:, 1:].reshape(-1, len(x))
    basis = orthonormal_columns(np.vstack([jacobian * rows.roots, rows.basis(BASELINES[2]).T]))
    rest = fitted.rest * rows.roots
    rest -= basis @ (rest @ basis)
    best = []
    for width in geometric(max(1.5 * _spacing(x), span(x) / 200), span(x) / 5, 6):
        centers = np.arange(x[0], x[-1], width / 1.5)
        columns = rows.roots / (1 + ((x - centers[:, None]) / width) ** 2 / 2) ** 2
        sizes = np.einsum("cr,cr->c", columns, columns)
        left = sizes - ((columns @ basis) ** 2).sum(axis=1)
        gains = sign * (columns @ rest) / np.sqrt(np.maximum(left, 1e-3 * sizes))
        best.append((gains.max(), centers[gains.argmax()], width))
    _, centers, widths = np.array(sorted(best, reverse=True)[:3]).T
    return centers, widths


def _shaped(name: str, centers: Floats, half_widths: Floats) -> Floats:
    """Return the parameters of peaks of some shape, as `[peak, parameter]`."""
    values = {own: factor * half_widths for own, factor in HALF_WIDTHS[name].items()}
    values["center"] = centers
    others = np.full(len(centers), 0.5)  # the Lorentzian share, and a height that is solved for
    return np.column_stack([values.get(own, others) for own in compiled(CURVES[name]).names])


def _places(fitted: CurveSum) -> tuple[Floats, Floats]:
    """Return the center and about the half width of each peak."""
    values = dict(zip(fitted.shape.names, fitted.theta.T, strict=True))
    factors = HALF_WIDTHS[fitted.shape.curve.name]
    widths = np.mean([values[own] / factor for own, factor in factors.items()], axis=0)
    return values["center"], widths


def _spacing(x: Floats) -> float:
    return float(np.median(np.diff(np.unique(x))))


def _is_plausible(fitted: CurveSum) -> bool:
    """Say whether each peak has a height, lies among the rows, and spans several of them."""
    x = fitted.rows.x
    centers, widths = _places(fitted)
    places = np.unique(x)
    spanned = places.searchsorted(centers + 2 * widths) - places.searchsorted(centers - 2 * widths)
    is_inside = (centers + widths > x[0]) & (centers - widths < x[-1]) & (widths < span(x) / 2)
    return bool(np.all(is_inside & (spanned >= 3)) and fitted.theta[:, fitted.shape.linear].all())
