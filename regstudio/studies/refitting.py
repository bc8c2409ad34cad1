"""Minimizes the RSS along some directions from many points at once, for a surface's grid."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.nonlinear.misfit import CurveMisfit

MOST_ROWS = 400
MOST_STEPS = 40
CLOSE_ENOUGH = 1e-6
"""As a share of the rise above the minimum."""
CHUNK_VALUES = 200_000


class Rise:
    """The RSS above its value at `best`. Of many rows some are taken, and their own slope is
    taken out, so that the minimum stays in place."""

    def __init__(self, misfit: CurveMisfit, best: Floats) -> None:
        count = len(misfit.sample)
        places = np.random.default_rng(0).choice(count, min(count, MOST_ROWS), replace=False)
        self._few, self._best, self._factor = misfit.take(places), best, count / len(places)
        self.is_partial = count > MOST_ROWS
        self._floor = self._few.rss_of(best)
        tilt = self._factor * self._few.slopes_of(best) - misfit.slopes_of(best)
        self._tilt = np.nan_to_num(tilt) * self.is_partial

    def at(self, theta: Floats) -> Floats:
        """For rows of parameters. Infinite where the model is undefined."""
        rss = np.concatenate([self._few.rss_of(part) for part in self._chunks(theta, 1)])
        return self._factor * (rss - self._floor) - (theta - self._best) @ self._tilt

    def lowest(self, theta: Floats, directions: Floats, progress: Progress) -> Floats:
        """BFGS from each row. The columns of `directions` make the bowl round at its bottom."""
        parts = self._chunks(theta, theta.shape[1] // 2 + 1)
        return np.concatenate([self._lowest(part.copy(), directions, progress) for part in parts])

    def _lowest(self, theta: Floats, directions: Floats, progress: Progress) -> Floats:
        count, limits = directions.shape[1], self._few.constraints
        rise, slopes = self.at(theta), self._slopes(theta) @ directions
        inverse, share = np.tile(np.eye(count) / 2, (len(theta), 1, 1)), np.ones(len(theta))
        active = np.flatnonzero(np.isfinite(rise))
        for _ in range(MOST_STEPS):
            progress.report("Re-optimizing the rest")
            move = -np.einsum("kij,kj->ki", inverse[active], slopes[active]) * share[active, None]
            promise = -np.einsum("ki,ki->k", move, slopes[active])
            going = promise > CLOSE_ENOUGH * np.abs(rise[active])
            if not (active := active[going]).size:
                break
            trial = limits.clip(theta[active] + move[going] @ directions.T)
            better = (trial_rise := self.at(trial)) < rise[active]
            share[active] = np.where(better, np.minimum(4 * share[active], 1), share[active] / 5)
            if (moved := active[better]).size:
                new = self._slopes(trial[better]) @ directions
                inverse[moved] = _updated(inverse[moved], move[going][better], new - slopes[moved])
                theta[moved], rise[moved], slopes[moved] = trial[better], trial_rise[better], new
        return theta

    def _slopes(self, theta: Floats) -> Floats:
        return np.nan_to_num(self._factor * self._few.slopes_of(theta) - self._tilt)

    def _chunks(self, theta: Floats, cost: int) -> list[Floats]:
        count = 1 + len(theta) * len(self._few.sample) * cost // CHUNK_VALUES
        return np.array_split(theta, min(count, len(theta)))


def _updated(inverse: Floats, move: Floats, change: Floats) -> Floats:
    curvature = np.einsum("ki,ki->k", move, change)[:, None, None]
    away = np.eye(move.shape[1]) - move[:, :, None] * change[:, None, :] / curvature
    new = away @ inverse @ np.swapaxes(away, 1, 2) + move[:, :, None] * move[:, None, :] / curvature
    return np.where((curvature > 0) & np.isfinite(new), new, 2 * inverse)
