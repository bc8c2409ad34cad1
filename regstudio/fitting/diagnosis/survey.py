"""One pass over a Gaussian fit's rows, for the sums that the notes on its residuals rest on."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.order import Extent, extent_of, quantiles
from regstudio.compute.passes import blocks, folded, lazy, summed, taken
from regstudio.compute.products import condition_of, cross, root_weighted, total_of, totals
from regstudio.data.scope import counts_of
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.influence import cooks_given, standardized
from regstudio.fitting.linear.basis import whitening
from regstudio.fitting.uncertainty.sandwich import leverages_of

BOUNDING_ROWS = 8192
"""The approximate number of rows from which `Survey.share_bound` is computed."""
MIN_NEW_SHARE = 1e-8
"""A square that adds less than this share of itself to the model is already in it."""
_Column = Callable[[slice], Floats]


class InfluentialRow(NamedTuple):
    """The row with the greatest Cook's distance."""

    distance: float
    place: int
    share: float
    """The share of the RSS that leaving the row out would remove."""


class _Sums(NamedTuple):
    """The sums over a block of rows. Those of two blocks can be joined."""

    influential: InfluentialRow
    along: Floats
    """The projection of each square on each of the model's directions, and on the residuals."""
    sizes: Floats
    """The squared length of each square."""
    moments: Floats
    """The sums N, Σs, Σf, Σs², Σsf and Σf², where s is |standardized residual| and f the fit."""

    def joined(self, other: "_Sums") -> "_Sums":
        influential = self.influential
        if other.influential.distance > influential.distance:
            influential = other.influential
        return _Sums(
            influential,
            self.along + other.along,
            self.sizes + other.sizes,
            self.moments + other.moments,
        )


class Survey:
    """The statistics that test a fit's residuals for curvature, uneven spread and influence.

    The square of each column in `names` is tried as one more term, and then the square of the
    fitted values.
    """

    def __init__(self, fit: Fit, names: list[str]) -> None:
        self._fit = fit
        self._frame = fit.frame
        self._residuals = fit.best_residuals
        table = fit.frame.table
        count = len(fit.frame)
        self._columns = [counts_of(table.by_name[name]) for name in names]
        self.fitted = extent_of(self._fitted_at, count)
        extents = [*map(self._extent_of, self._columns), self.fitted]
        self._middles = np.array([extent.total / count for extent in extents])
        spans = np.array([extent.span or 1.0 for extent in extents])
        self._scales = np.where((spans < 1e-20) | (spans > 1e20), 1 / spans, 1)
        self._width = max(fit.linearization.width, len(extents))

    @property
    def influential(self) -> InfluentialRow:
        """The row with the greatest Cook's distance."""
        return self._sums.influential

    @property
    def shares(self) -> Floats:
        """For each square, the share of the RSS that adding it would remove."""
        along = self._sums.along
        sizes = self._sums.sizes
        new = sizes - (along[:-1] ** 2).sum(axis=0)
        gains = along[-1] ** 2 / np.where(new > MIN_NEW_SHARE * sizes, new, np.inf)
        return np.asarray(gains / self._fit.least_rss)

    @property
    def trend(self) -> tuple[float, float]:
        """The number of standardized residuals, and the correlation of their size with the fit."""
        count, sizes, fitted, squares, products, fit_squares = self._sums.moments
        of_sizes = squares - sizes**2 / count
        of_fit = fit_squares - fitted**2 / count
        if of_sizes <= 1e-13 * squares or of_fit <= 1e-13 * fit_squares:
            return count, 0.0
        return count, (products - sizes * fitted / count) / np.sqrt(of_sizes * of_fit)

    def share_bound(self) -> float:
        """Return an upper bound on the `shares`.

        No fit leaves less of a square than the best fit to some of its rows leaves there, so the
        costly sums are needed for those rows only.
        """
        stride = len(self._frame) // BOUNDING_ROWS | 1
        some = slice(None, None, stride)
        z = self._fit.linearization.orthonormal_at(some)
        squares = self._squares_at(some)
        gram = cross(z, z)
        if condition_of(gram) > 1e6:
            return 1.0
        sizes = (squares**2).sum(axis=1)
        along = whitening(gram).T @ cross(z, squares)
        new = np.maximum(
            sizes * (1 - MIN_NEW_SHARE) - (along**2).sum(axis=0), MIN_NEW_SHARE * sizes
        )

        def cross_products(rows: slice) -> Floats:
            return totals(self._squares_at(rows), self._errors_at(rows))

        gains = summed(cross_products, len(self._frame), self._width) ** 2 / self._fit.least_rss
        return float(np.max(gains / new)) if (new > 0).all() else 1.0

    def distance_bound(self) -> float:
        """Return an upper bound on the Cook's distances."""
        leverage = np.array(self._fit.linearization.max_leverage)
        largest = np.array(extent_of(self._errors_at, len(self._frame)).largest)
        return float(cooks_given(self._fit, standardized(self._fit, largest, leverage), leverage))

    def spread_ratio_bound(self) -> float:
        """Return an upper bound on the ratio of the two `outer_spreads`."""
        spreads = self._outer_spreads(self._errors_at, self._fitted_at)
        max_leverage = self._fit.linearization.max_leverage
        return float(spreads.max() / spreads.min() / np.sqrt(1 - max_leverage))

    def outer_spreads(self) -> Floats:
        """Return the SDs of the standardized residuals in the outer thirds of the fit."""

        def fitted(rows: slice) -> Floats:
            return self._fitted_at(rows)[np.isfinite(self._standardized_at(rows))]

        is_whole = self.trend[0] == len(self._frame)
        return self._outer_spreads(self._standardized_at, self._fitted_at if is_whole else fitted)

    def _outer_spreads(self, errors: _Column, ranked: _Column) -> Floats:
        low, high = quantiles(ranked, len(self._frame), [1 / 3, 2 / 3])

        def sums(rows: slice) -> Floats:
            squares = errors(rows) ** 2
            fitted = self._fitted_at(rows)
            parts = np.array([fitted <= low, fitted >= high])
            known = np.isfinite(squares)
            if not known.all():
                parts = parts[:, known]
                squares = squares[known]
            return np.array([(parts * squares).sum(axis=1), np.count_nonzero(parts, axis=1)])

        squares, counts = summed(sums, len(self._frame), self._width)
        return np.asarray(np.sqrt(squares / counts))

    @lazy
    def _sums(self) -> _Sums:
        return folded(self._sums_at, blocks(len(self._frame), self._width), _Sums.joined)

    def _sums_at(self, rows: slice) -> _Sums:
        fit = self._fit
        z = fit.linearization.orthonormal_at(rows)
        errors = self._errors_at(rows)
        leverages = leverages_of(z)
        squares = self._squares_at(rows)
        sizes = np.abs(standardized(fit, errors, leverages))
        fitted = (self._fitted_at(rows) - self._middles[-1]) / (self.fitted.span or 1)
        distances = cooks_given(fit, sizes, leverages)
        known = np.isfinite(sizes)
        if not known.all():
            sizes = sizes[known]
            fitted = fitted[known]
            distances = np.nan_to_num(distances)
        worst = int(np.argmax(distances))
        share = errors[worst] ** 2 / (1 - leverages[worst]) / fit.least_rss
        influential = InfluentialRow(distances[worst], worst + (rows.start or 0), min(share, 1))
        pairs = ((sizes, sizes), (sizes, fitted), (fitted, fitted))
        moments = np.array([len(sizes), sizes.sum(), fitted.sum(), *starmap(total_of, pairs)])
        along = np.vstack([cross(z, squares), totals(squares, errors)])
        return _Sums(influential, along, np.einsum("ij,ij->i", squares, squares), moments)

    def _squares_at(self, rows: slice) -> Floats:
        """Return √w·(x − mean)² for each column and the fit, in units that cannot overflow."""
        columns = [*(self._at(column, rows) for column in self._columns), self._fitted_at(rows)]
        squares = np.empty((len(columns), len(columns[-1])))
        for column, middle, target in zip(columns, self._middles, squares, strict=True):
            np.subtract(column, middle, out=target)
        if (self._scales != 1).any():
            squares *= self._scales[:, None]
        return root_weighted(np.square(squares, out=squares), self._frame.weights[rows])

    def _extent_of(self, column: Floats) -> Extent:
        if len(column) == len(self._frame):
            return self._frame.table.extent_of(column)
        return extent_of(partial(self._at, column), len(self._frame))

    def _at(self, column: Floats, rows: slice) -> Floats:
        return taken(column, rows if len(column) == len(self._frame) else self._frame.rows[rows])

    def _standardized_at(self, rows: slice) -> Floats:
        leverages = self._fit.leverages_at(rows)
        return standardized(self._fit, self._errors_at(rows), leverages)

    def _errors_at(self, rows: slice) -> Floats:
        return root_weighted(self._residuals[rows], self._frame.weights[rows])

    def _fitted_at(self, rows: slice) -> Floats:
        return self._frame.y[rows] - self._residuals[rows]
