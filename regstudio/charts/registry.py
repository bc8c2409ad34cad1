"""Every plot, and how one is prepared for a fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regstudio.charts import (
    class_plots,
    distribution_plots,
    estimate_plot,
    fit_plot,
    leverage_plot,
    loss_plot,
    map_plot,
    profile_plot,
    quantile_plot,
    relief_plot,
    residual_plot,
    row_plot,
    surface_plot,
)
from regstudio.charts.chart import Box, Film, Points
from regstudio.charts.dots import Dots
from regstudio.charts.live import Live
from regstudio.charts.options import Choices, Option, settled
from regstudio.data.table import Indices
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors


@dataclass(frozen=True)
class Plot:
    title: str
    film: Callable[[Dots, Choices], Film]
    options: Callable[[Dots], list[Option]] = lambda dots: []
    suits: Callable[[Fit], object] = lambda fit: True


def _is_a_regression(fit: Fit) -> bool:
    return not fit.spec.is_density


def _is_gaussian(fit: Fit) -> bool:
    return fit.spec.is_gaussian


def _is_binary(fit: Fit) -> object:
    return fit.sample.classes


def _has_a_map(fit: Fit) -> object:
    return fit.sample.classes and len(continuous_predictors(fit)) > 1


def _is_a_distribution(fit: Fit) -> object:
    return fit.sample.distribution


PLOTS = {
    "fit": Plot("Fit", fit_plot.film, fit_plot.options, _is_a_regression),
    "map": Plot("Probability map", map_plot.film, map_plot.options, _has_a_map),
    "density": Plot("Density", distribution_plots.density_film, suits=_is_a_distribution),
    "surface": Plot("Loss surface", surface_plot.film, surface_plot.options),
    "relief": Plot("Loss in 3D", relief_plot.film, relief_plot.options),
    "residuals": Plot("Residuals", residual_plot.film, residual_plot.options, _is_a_regression),
    "loss": Plot("Loss by step", loss_plot.film, loss_plot.options),
    "roc": Plot("ROC", class_plots.roc_film, suits=_is_binary),
    "binned": Plot("Binned residuals", class_plots.binned_film, suits=_is_binary),
    "confusion": Plot(
        "Confusion", class_plots.confusion_film, class_plots.confusion_options, _is_binary
    ),
    "cdf": Plot("CDF", distribution_plots.cdf_film, suits=_is_a_distribution),
    "qq": Plot("Q-Q", distribution_plots.quantile_film, suits=_is_a_distribution),
    "rows": Plot("Each row", row_plot.film, row_plot.options, lambda fit: fit.spec.is_density),
    "quantiles": Plot("Normal Q-Q", quantile_plot.film, suits=_is_gaussian),
    "leverage": Plot("Leverage", leverage_plot.film, suits=_is_gaussian),
    "estimates": Plot("Estimates", estimate_plot.film, estimate_plot.options),
    "profile": Plot(
        "Profile", profile_plot.film, profile_plot.options, lambda f: not f.spec.has_uneven_noise
    ),
}


@dataclass(frozen=True, eq=False)
class Reel:
    """A plot that is ready to play, or else the reason why this fit has none."""

    plot: str
    options: list[Option]
    chosen: Choices
    film: Live | None
    excuse: str = ""


def plots_for(fit: Fit) -> dict[str, Plot]:
    return {key: plot for key, plot in PLOTS.items() if plot.suits(fit)}


def default_plots(fit: Fit) -> tuple[str, ...]:
    """For each pane, the first that suits."""
    is_planar = len(continuous_predictors(fit)) == len(fit.sample.model.predictors) == 2
    last = ["profile"] * (fit.spec.intervals == "profile") + ["loss"] * plays(fit)
    panes = (
        ["map"] * is_planar + ["fit", "density", "rows"],
        ["surface"],
        ["confusion", "residuals", "qq", "estimates"],
        [*last, "quantiles", "roc", "cdf", "profile", "estimates"],
    )
    return tuple(next(key for key in keys if PLOTS[key].suits(fit)) for keys in panes)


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
    live = film if isinstance(film, Live) else Live(film)
    return Reel(key, options, chosen, live)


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
