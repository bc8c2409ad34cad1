"""Peaks. None has a baseline of its own, since curves add up."""

from collections.abc import Callable

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import FRACTION, NOT_NEGATIVE, Curve, Order
from regstudio.models.curves.guessing import (
    MOST_POINTS,
    Columns,
    Values,
    averaged,
    best,
    geometric,
    lengths,
    positions,
    quiet,
    residual_squares,
    span,
)

FAMILY = "Peaks"
_PEAK = ("center", "height")
_HALF_WIDTH_IN_SD = np.sqrt(2 * np.log(2))
_VOIGT_SCALE = "(sqrt(2)*abs(gaussian_width))"
_VOIGT_DAMPING = f"lorentzian_width/{_VOIGT_SCALE}"

Shape = Callable[[Floats], Floats]
"""A peak of height 1 at 0, which has fallen to a half at ±1."""


def _gaussian_shape(distance: Floats) -> Floats:
    return np.exp2(-(distance**2))


def _lorentzian_shape(distance: Floats) -> Floats:
    return 1 / (1 + distance**2)


def _pseudo_voigt_shape(distance: Floats) -> Floats:
    return (_gaussian_shape(distance) + _lorentzian_shape(distance)) / 2


def _strongest_peak(x: Floats, y: Floats, shape: Shape) -> tuple[float, float]:
    """The center and the half width of the strongest peak, up or down."""
    center, width = _search_peak(*averaged(x, y), shape)
    near = np.abs(x - center) < 8 * width
    # Averaging blurs a narrow peak in a long record, so look again from closer.
    if len(x) > MOST_POINTS and 8 < near.sum() < len(x) / 2:
        return _strongest_peak(x[near], y[near], shape)
    return center, width


def _search_peak(x: Floats, y: Floats, shape: Shape) -> tuple[float, float]:
    """Search a grid for a peak's center and half width, with and without a straight baseline."""

    def alone(x: Floats, center: Floats, width: Floats) -> list[Floats | float]:
        return [shape((x - center) / width)]

    def on_a_line(x: Floats, center: Floats, width: Floats) -> list[Floats | float]:
        return [1.0, x - x[0], *alone(x, center, width)]

    def tried(columns: Columns) -> tuple[float, tuple[float, float]]:
        center, width = best(x, y, columns, center=centers, width=widths).values()
        return float(residual_squares(columns(x, center, width), y)), (center, width)

    off_trend = np.abs(y - y[0] - (y[-1] - y[0]) * (x - x[0]) / span(x))
    highest = np.argsort(np.abs(y - np.median(y)))[-4:]
    centers = np.concatenate([positions(x, 36), x[highest], x[[np.argmax(off_trend)]]])
    widths = geometric(1.5 * lengths(x)[0], span(x) / 2, 9)
    bare_misfit, bare = tried(alone)
    raised_misfit, raised = tried(on_a_line)
    # A free baseline lets a dip pass for the flank of a peak, so it has to earn its place.
    return raised if raised_misfit < 0.7 * bare_misfit else bare


@quiet
def _gaussian(x: Floats, y: Floats) -> Values:
    center, width = _strongest_peak(x, y, _gaussian_shape)
    return {"center": center, "width": width / _HALF_WIDTH_IN_SD}


@quiet
def _lorentzian(x: Floats, y: Floats) -> Values:
    center, width = _strongest_peak(x, y, _lorentzian_shape)
    return {"center": center, "width": width}


@quiet
def _voigt(x: Floats, y: Floats) -> Values:
    center, width = _strongest_peak(x, y, _pseudo_voigt_shape)
    part = 0.61 * width  # two equal half widths of this size make up the whole
    return {"center": center, "gaussian_width": part / _HALF_WIDTH_IN_SD, "lorentzian_width": part}


@quiet
def _pseudo_voigt(x: Floats, y: Floats) -> Values:
    center, width = _strongest_peak(x, y, _pseudo_voigt_shape)
    return {"center": center, "width": width, "lorentzian_fraction": 0.5}


@quiet
def _split_gaussian(x: Floats, y: Floats) -> Values:
    even = _gaussian(x, y)
    return {"center": even["center"], "left_width": even["width"], "right_width": even["width"]}


@quiet
def _lognormal(x: Floats, y: Floats) -> Values:
    plain = _gaussian(x, y)
    # A narrow one is all but Gaussian, and taking logs would bend a straight baseline.
    if 0 < plain["width"] < 0.05 * plain["center"]:
        return {"center": plain["center"], "relative_width": plain["width"] / plain["center"]}
    in_logs = _gaussian(np.log(x[x > 0]), y[x > 0])
    return {"center": np.exp(in_logs["center"]), "relative_width": in_logs["width"]}


CURVES = (
    Curve(
        name="gaussian",
        title="Gaussian peak",
        family=FAMILY,
        equation="height*exp(-((x - center)/width)^2/2)",
        guess=_gaussian,
        example={"height": 10, "center": 5, "width": 1},
        domain=(0, 10),
        orders=(Order("width"),),
        derived={"fwhm": "2*sqrt(2*log(2))*abs(width)", "area": "sqrt(2*pi)*height*abs(width)"},
        peak=_PEAK,
        keywords="normal bell spectrum chromatography",
        positive=("fwhm",),
    ),
    Curve(
        name="lorentzian",
        title="Lorentzian peak",
        family=FAMILY,
        equation="height/(1 + ((x - center)/width)^2)",
        guess=_lorentzian,
        example={"height": 10, "center": 5, "width": 0.7},
        domain=(0, 10),
        orders=(Order("width"),),
        derived={"fwhm": "2*abs(width)", "area": "pi*height*abs(width)"},
        peak=_PEAK,
        keywords="Cauchy Breit Wigner resonance spectrum NMR Raman",
        positive=("fwhm",),
    ),
    Curve(
        name="voigt",
        title="Voigt peak",
        family=FAMILY,
        equation=f"height*faddeeva((x - center)/{_VOIGT_SCALE}, {_VOIGT_DAMPING})"
        f"/faddeeva(0, {_VOIGT_DAMPING})",
        guess=_voigt,
        example={"height": 10, "center": 5, "gaussian_width": 0.5, "lorentzian_width": 0.4},
        domain=(0, 10),
        orders=(Order("gaussian_width"),),
        ranges={"lorentzian_width": NOT_NEGATIVE},
        derived={
            # Olivero and Longbothum's approximation, good to about 0.02%: there is no closed form.
            "fwhm": "1.0692*lorentzian_width"
            " + sqrt(0.8664*lorentzian_width^2 + 8*log(2)*gaussian_width^2)",
            "area": f"sqrt(2*pi)*height*abs(gaussian_width)/faddeeva(0, {_VOIGT_DAMPING})",
        },
        peak=_PEAK,
        keywords="convolution Doppler broadening spectrum line shape",
        positive=("fwhm",),
    ),
    Curve(
        name="pseudo_voigt",
        title="Pseudo-Voigt peak",
        family=FAMILY,
        equation="height*(lorentzian_fraction/(1 + ((x - center)/width)^2)"
        " + (1 - lorentzian_fraction)*exp(-log(2)*((x - center)/width)^2))",
        guess=_pseudo_voigt,
        example={"height": 10, "lorentzian_fraction": 0.6, "center": 5, "width": 0.8},
        domain=(0, 10),
        orders=(Order("width"),),
        ranges={"lorentzian_fraction": FRACTION},
        derived={
            "fwhm": "2*abs(width)",
            "area": "height*abs(width)"
            "*(pi*lorentzian_fraction + sqrt(pi/log(2))*(1 - lorentzian_fraction))",
        },
        peak=_PEAK,
        keywords="diffraction XRD XPS spectrum line shape",
        positive=("fwhm",),
    ),
    Curve(
        name="split_gaussian",
        title="Split Gaussian peak",
        family=FAMILY,
        equation="height*exp(-((x - center)/if(x < center, left_width, right_width))^2/2)",
        guess=_split_gaussian,
        example={"height": 10, "center": 3.5, "left_width": 0.6, "right_width": 1.7},
        domain=(0, 10),
        orders=(Order("left_width"), Order("right_width")),
        derived={
            "fwhm": "sqrt(2*log(2))*(abs(left_width) + abs(right_width))",
            "area": "sqrt(pi/2)*height*(abs(left_width) + abs(right_width))",
        },
        peak=_PEAK,
        keywords="bi-Gaussian asymmetric skewed tailing chromatography",
        positive=("fwhm",),
    ),
    Curve(
        name="lognormal_peak",
        title="Log-normal peak",
        family=FAMILY,
        equation="height*exp(-(log(x/center)/relative_width)^2/2)",
        guess=_lognormal,
        example={"height": 10, "center": 2.5, "relative_width": 0.5},
        domain=(0.1, 10),
        orders=(Order("relative_width"),),
        derived={
            "fwhm": "2*abs(center)*sinh(sqrt(2*log(2))*abs(relative_width))",
            "area": "sqrt(2*pi)*height*abs(center*relative_width)*exp(relative_width^2/2)",
        },
        peak=_PEAK,
        keywords="asymmetric skewed particle size",
        positive=("fwhm",),
    ),
)
