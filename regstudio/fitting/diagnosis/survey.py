"""One pass over a Gaussian fit's rows, for the sums that the notes on its residuals rest on."""

from functools import partial
from typing import NamedTuple

import numpy as np

from regstudio.data.order import Extent, extent_of, quantiles
from regstudio.data.passes import blocks, folded, lazy, summed, taken
from regstudio.data.products import cross, root_weighted, totals
from regstudio.data.scope import counts_of
from regstudio.data.table import Floats
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.covariance import leverages_of
from regstudio.fitting.inference.influence import cooks_given, standardized


class Stray(NamedTuple):
    """The row with the greatest Cook's distance."""

    distance: float
    place: int
    share: float
    """Of the RSS that leaving it out would remove."""


class _Findings(NamedTuple):
    stray: Stray
    along: Floats
    """Of each square: its part along each of the model's directions, and along the residuals."""
    sizes: Floats
    moments: Floats
    """The cross-products of 1, the size of a standardized residual and the fitted value."""

    def joined(self, other: "_Findings") -> "_Findings":
        stray = other.stray if other.stray.distance > self.stray.distance else self.stray
        sums = (self.along + other.along, self.sizes + other.sizes, self.moments + other.moments)
        return _Findings(stray, *sums)


class Survey:
    """`names` are the columns whose squares are tried, before that of the fitted values."""

    def __init__(self, fit: Fit, names: list[str]) -> None:
        self._fit, self._sample, self._residuals = fit, fit.sample, fit.tangent.residuals
        table, count = fit.sample.table, len(fit.sample)
        self._columns = [counts_of(table.by_name[name]) for name in names]
        self.fitted = extent_of(self._fitted_at, count)
        extents = [*map(self._extent_of, self._columns), self.fitted]
        self._middles = np.array([extent.total / count for extent in extents])
        self._scales = np.array([1 / (extent.span or 1.0) for extent in extents])
        self._width = max(fit.tangent.width, len(extents))

    @property
    def stray(self) -> Stray:
        return self._findings.stray

    @property
    def shares(self) -> Floats:
        """For each square, the share of the RSS that adding it would remove."""
        along, sizes = self._findings.along, self._findings.sizes
        new = sizes - (along[:-1] ** 2).sum(axis=0)
        gains = along[-1] ** 2 / np.where(new > 1e-8 * sizes, new, np.inf)
        return np.asarray(gains / self._fit.tangent.rss)

    @property
    def trend(self) -> tuple[float, float]:
        """The rows that have a standardized residual, and its size's correlation with the fit."""
        moments = self._findings.moments
        count, sums = moments[0, 0], moments[0, 1:]
        (of_sizes, both), (_, of_fit) = moments[1:, 1:] - np.outer(sums, sums) / count
        is_level = of_sizes <= 1e-13 * moments[1, 1] or of_fit <= 1e-13 * moments[2, 2]
        return float(count), 0.0 if is_level else float(both / np.sqrt(of_sizes * of_fit))

    def outer_spreads(self) -> Floats:
        """The SDs of the standardized residuals in the lowest and highest thirds of the fit."""

        def sums(low: float, high: float, rows: slice) -> Floats:
            squares, fitted = self._standardized_at(rows) ** 2, self._fitted_at(rows)
            parts = np.array([fitted <= low, fitted >= high]) & np.isfinite(squares)
            return np.array([(np.nan_to_num(squares) * parts).sum(axis=1), parts.sum(axis=1)])

        def fitted(rows: slice) -> Floats:
            if self.trend[0] == len(self._sample):
                return self._fitted_at(rows)
            return self._fitted_at(rows)[np.isfinite(self._standardized_at(rows))]

        thirds = quantiles(fitted, len(self._sample), [1 / 3, 2 / 3])
        squares, counts = summed(partial(sums, *thirds), len(self._sample), self._width)
        return np.asarray(np.sqrt(squares / counts))

    @lazy
    def _findings(self) -> _Findings:
        return folded(self._surveyed, blocks(len(self._sample), self._width), _Findings.joined)

    def _surveyed(self, rows: slice) -> _Findings:
        fit, z, errors = self._fit, self._fit.tangent.orthonormal_at(rows), self._errors_at(rows)
        leverages, squares = leverages_of(z), self._deviations_at(rows)
        sizes = np.abs(standardized(fit, errors, leverages))
        trend = np.array([np.ones(len(sizes)), sizes, squares[-1]])
        distances = cooks_given(fit, sizes, leverages)
        if not (known := np.isfinite(sizes)).all():
            trend, distances = trend[:, known], np.nan_to_num(distances)
        worst = int(np.argmax(distances))
        share = errors[worst] ** 2 / (1 - leverages[worst]) / fit.tangent.rss
        stray = Stray(distances[worst], worst + (rows.start or 0), min(share, 1))
        squares = root_weighted(np.square(squares, out=squares), self._sample.weights[rows])
        along = np.vstack([cross(z, squares), totals(squares, errors)])
        return _Findings(stray, along, np.einsum("ij,ij->i", squares, squares), cross(trend, trend))

    def _deviations_at(self, rows: slice) -> Floats:
        """Of each column and the fit from its middle, as a share of its span."""
        columns = [*(self._at(column, rows) for column in self._columns), self._fitted_at(rows)]
        deviations = np.empty((len(columns), len(columns[-1])))
        for column, middle, target in zip(columns, self._middles, deviations, strict=True):
            np.subtract(column, middle, out=target)
        deviations *= self._scales[:, None]
        return deviations

    def _extent_of(self, column: Floats) -> Extent:
        if len(column) == len(self._sample):
            return self._sample.table.extent_of(column)
        return extent_of(partial(self._at, column), len(self._sample))

    def _at(self, column: Floats, rows: slice) -> Floats:
        return taken(column, rows if len(column) == len(self._sample) else self._sample.rows[rows])

    def _standardized_at(self, rows: slice) -> Floats:
        leverages = leverages_of(self._fit.tangent.orthonormal_at(rows))
        return standardized(self._fit, self._errors_at(rows), leverages)

    def _errors_at(self, rows: slice) -> Floats:
        return root_weighted(self._residuals[rows], self._sample.weights[rows])

    def _fitted_at(self, rows: slice) -> Floats:
        return self._sample.y[rows] - self._residuals[rows]
