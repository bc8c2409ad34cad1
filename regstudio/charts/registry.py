"""Every plot, and how one is prepared for a fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regstudio.charts import (
    estimate_plot,
    fit_plot,
    leverage_plot,
    loss_plot,
    profile_plot,
    quantile_plot,
    residual_plot,
    surface_plot,
)
from regstudio.charts.chart import Film, Points
from regstudio.charts.dots import Dots
from regstudio.charts.options import Choices, Option, settled
from regstudio.data.table import Indices
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit

Box = tuple[tuple[float, float], tuple[float, float]]
"""The range in x and the range in y."""


@dataclass(frozen=True)
class Plot:
    title: str
    film: Callable[[Dots, Choices], Film]
    options: Callable[[Dots], list[Option]] = lambda dots: []


PLOTS = {
    "fit": Plot("Fit", fit_plot.film, fit_plot.options),
    "surface": Plot("Loss surface", surface_plot.film, surface_plot.options),
    "residuals": Plot("Residuals", residual_plot.film, residual_plot.options),
    "loss": Plot("Loss by step", loss_plot.film, loss_plot.options),
    "quantiles": Plot("Normal Q-Q", quantile_plot.film),
    "leverage": Plot("Leverage", leverage_plot.film),
    "estimates": Plot("Estimates", estimate_plot.film, estimate_plot.options),
    "profile": Plot("Profile", profile_plot.film, profile_plot.options),
}


@dataclass(frozen=True, eq=False)
class Reel:
    """A plot that is ready to play, or else the reason why this fit has none."""

    plot: str
    options: list[Option]
    chosen: Choices
    film: Film | None
    excuse: str = ""


def default_plots(fit: Fit) -> tuple[str, ...]:
    if fit.spec.intervals == "profile":
        return "fit", "surface", "residuals", "profile"
    return "fit", "surface", "residuals", "loss" if plays(fit) else "quantiles"


def plays(fit: Fit) -> bool:
    """Whether the run is meant to be seen, and not only its end."""
    return fit.spec.is_watched or (fit.spec.optimizer.iterative and fit.linear is not None)


def prepare(key: str, dots: Dots, wanted: Choices) -> Reel:
    options = PLOTS[key].options(dots)
    chosen = settled(options, wanted)
    try:
        with np.errstate(all="ignore"):
            film = PLOTS[key].film(dots, chosen)
    except InputError as error:
        return Reel(key, options, chosen, None, str(error))
    return Reel(key, options, chosen, np.errstate(all="ignore")(film))


def rows_in_box(fit: Fit, reel: Reel, position: float, box: Box) -> Indices:
    """Of all the rows, also those that were too many to draw."""
    film = prepare(reel.plot, Dots.every(fit), reel.chosen).film
    (left, right), (bottom, top) = box
    found = [
        layer.rows[(left <= layer.x) & (layer.x <= right) & (bottom <= layer.y) & (layer.y <= top)]
        for layer in (film(position).layers if film else ())
        if isinstance(layer, Points) and layer.rows is not None
    ]
    return np.unique(np.concatenate([np.empty(0, np.intp), *found]))
