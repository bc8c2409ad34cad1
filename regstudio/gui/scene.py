"""A result with its plots, ready to play. It is made in the background."""

import math
from dataclasses import dataclass

import numpy as np

from regstudio.charts.options import Choices
from regstudio.charts.registry import Cast, Reel, overlaid, prepare
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.statistics import headline_at
from regstudio.fitting.summary import Summary


@dataclass(frozen=True)
class Staging:
    """What all of a scene's plots depend on."""

    summary: Summary
    group: str
    title: str
    others: dict[str, Summary]


@dataclass(frozen=True, eq=False)
class Scene:
    staging: Staging
    cast: Cast
    wanted: tuple[tuple[str, Choices], ...]
    reels: tuple[Reel, ...]
    headline: tuple[str, ...]
    """The statistics that matter most."""
    rates: tuple[float, float]
    """The automatic learning rate at the start, and the limit of stability at the minimum."""

    @property
    def summary(self) -> Summary:
        return self.staging.summary

    @property
    def fit(self) -> Fit:
        """Of groups that are fitted apart, the one in focus."""
        return self.cast.dots.fit


def scene_of(
    staging: Staging,
    wanted: tuple[tuple[str, Choices], ...],
    before: Scene | None,
    progress: Progress,
) -> Scene:
    """A plot that has not changed is taken over from the scene before."""
    before = before if before and before.staging == staging else None
    cast, reels = before.cast if before else Cast.of(staging.summary, staging.group), list[Reel]()
    for pane, (key, choices) in enumerate(wanted):
        progress.report("Drawing", pane / len(wanted))
        if before and before.wanted[pane] == wanted[pane]:
            reels.append(before.reels[pane])
        else:
            reels.append(overlaid(prepare(key, cast, choices), staging.title, staging.others))
    headline = before.headline if before else tuple(headline_at(cast.dots.fit, cast.dots.fit.point))
    return Scene(staging, cast, wanted, tuple(reels), headline, _rates(cast.dots.fit))


def _rates(fit: Fit) -> tuple[float, float]:
    if not fit.spec.optimizer.takes_rate:
        return math.nan, math.nan
    with np.errstate(all="ignore"):
        modest = fit.problem.modest_rate(fit.problem.start)
        return math.nan if np.ndim(modest) else float(modest), fit.problem.stable_rate(fit.best)
