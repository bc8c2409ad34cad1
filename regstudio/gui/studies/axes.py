"""The settings that choose the two parameters over which a study's surface is drawn."""

from regstudio.charts.loss_contours import surface_options
from regstudio.charts.options import Choices
from regstudio.fitting.fit import Fit
from regstudio.gui.studies.settings import OneOf, StudySettings

SURFACE_SETTINGS = {
    "x": OneOf("Across", applies=False),
    "y": OneOf("Up", applies=False),
    "rest": OneOf("The rest", applies=False),
    "units": OneOf("Axes in", applies=False),
}
"""A setting for each of `surface_options`, which takes its values from the fit."""


def surface_choices(values: StudySettings, fit: Fit) -> Choices:
    """Offer the surface options of a fit, and return the choices that apply to it."""
    options = {} if fit.frame.network else {option.key: option for option in surface_options(fit)}
    for key in SURFACE_SETTINGS:
        if option := options.get(key):
            has_a_choice = len(option.values) > 1
            values.adapt(key, values=option.values, default=option.default, applies=has_a_choice)
        else:
            values.adapt(key, applies=False)
    return {
        key: values[key] if key in SURFACE_SETTINGS else option.default
        for key, option in options.items()
    }
