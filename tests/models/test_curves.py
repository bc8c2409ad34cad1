import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, optimize

from regstudio.expressions.derivative import derivative, linear_parameters
from regstudio.expressions.functions import FUNCTION_NAMES
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Name, Parameter, names, substitute
from regstudio.models.curves.registry import CURVES

PAGE = Path(__file__).parents[2] / "docs" / "curves.md"
DISTRIBUTIONS = {
    *("normal", "lognormal", "exponential", "gamma", "weibull", "beta", "student_t", "gumbel"),
    *("poisson", "negative_binomial", "normal_mixture"),
}
PEAKS = [name for name, curve in CURVES.items() if curve.peak]
DOSE_FORMS = [name for name, curve in CURVES.items() if "ec50" in curve.example]
SHIFTABLE = [
    *("broken_line", "von_bertalanffy", "logistic_growth", "gompertz", "boltzmann_sigmoid"),
    *("gaussian", "lorentzian", "voigt", "pseudo_voigt", "split_gaussian", "log_dose_response"),
]
every_curve = pytest.mark.parametrize("curve", CURVES.values(), ids=CURVES)
OF_ONE_COLUMN = {name: curve for name, curve in CURVES.items() if not curve.second}
every_curve_of_one_column = pytest.mark.parametrize(
    "curve", OF_ONE_COLUMN.values(), ids=OF_ONE_COLUMN
)


def parameters(text):
    return [name for name in names(parse(text)) if name not in ("x", "pi")]


def tree(text):
    meanings = {name: Parameter(name) for name in parameters(text)}
    return substitute(parse(text), meanings)


@cache
def program(text):
    return Program([tree(text)])


@cache
def linear(curve):
    return linear_parameters(tree(curve.equation), parameters(curve.equation))


def leaves(values, x):
    given = {Parameter(name): np.float64(value) for name, value in values.items()}
    return {Name("x"): x, Name("pi"): np.pi, **given}


def value(text, values, x=0.0):
    return program(text)(leaves(values, x))[0] + np.zeros_like(x)


def start(curve, x, y):
    """The guess, with the linear parameters solved for."""
    values = {**curve.guess(x, y), **dict.fromkeys(linear(curve), 0.0)}
    design = np.column_stack([value(curve.equation, {**values, n: 1}, x) for n in linear(curve)])
    sizes = np.linalg.norm(design, axis=0)
    return values | dict(
        zip(linear(curve), np.linalg.lstsq(design / sizes, y)[0] / sizes, strict=True)
    )


def fitted(curve, x, y):
    first = start(curve, x, y)
    origin = np.array(list(first.values()))

    def residuals(point):
        misses = value(curve.equation, dict(zip(first, point, strict=True)), x) - y
        return np.nan_to_num(misses / np.std(y), nan=1e6).clip(-1e6, 1e6)

    # Finite differences need a unit for each parameter: a change that moves the curve visibly.
    nudges = np.diag(1e-11 * np.where(origin == 0, np.ptp(x), origin))
    moves = [np.linalg.norm(residuals(origin + nudge) - residuals(origin)) for nudge in nudges]
    units = np.diag(nudges) / moves

    def scaled(steps):
        return residuals(origin + steps * units)

    def slopes(steps):
        return optimize.approx_fprime(steps, scaled, 1e-4)

    steps = optimize.least_squares(scaled, np.zeros(len(origin)), slopes).x
    return dict(zip(first, origin + steps * units, strict=True))


def spread(curve, layout, rng):
    low, high = curve.domain
    shares = {
        "even": np.linspace(0, 1, 60),
        "uneven": np.sort(rng.uniform(size=80)),
        "replicates": np.repeat(np.linspace(0, 1, 20), 3),
        "long": np.linspace(0, 1, 1000),
    }[layout]
    return low * (high / low) ** shares if curve.log_x else low + shares * (high - low)


def assert_recovered(curve, x, truth, rng):
    """The fit is at least as good as the curve that made the data."""
    y = truth + rng.normal(size=len(x)) * 0.02 * (np.ptp(truth) or abs(truth[0]))
    found = fitted(curve, x, y)
    assert np.sum((value(curve.equation, found, x) - y) ** 2) <= np.sum((truth - y) ** 2)
    return found


@every_curve
def test_an_entry_is_consistent(curve):
    own = [name for name in parameters(curve.equation) if name != curve.second]
    assert bool(curve.second) == bool(curve.second_values)
    assert list(curve.example) == own
    assert curve.name not in {*FUNCTION_NAMES, *DISTRIBUTIONS}
    for name in (curve.name, *own, *curve.derived):
        assert re.fullmatch(r"([a-z_]|[ei]c[59]0)+", name)
    assert not set(curve.derived) & set(own)
    assert {name for text in curve.derived.values() for name in names(parse(text))} <= {*own, "pi"}
    assert set(curve.positive) <= {*own, *curve.derived}
    assert set(curve.peak or ()) <= set(own)
    assert ("ec50" in "".join(curve.positive)) == (curve.family == "Dose-response")


@every_curve_of_one_column
@pytest.mark.parametrize("seed", range(2))
def test_the_example_is_recovered(curve, seed):
    rng = np.random.default_rng(seed)
    x = spread(curve, "long", rng)
    found = assert_recovered(curve, x, value(curve.equation, curve.example, x), rng)
    # A prefactor is an extrapolation to infinite temperature, and so is loosely determined.
    for name in set(curve.example) - {"prefactor"}:
        assert found[name] == pytest.approx(curve.example[name], rel=0.1), name


@every_curve_of_one_column
@pytest.mark.parametrize(
    ("seed", "layout", "x_unit", "y_unit"),
    [(2, "even", 1, -1), (3, "uneven", 1e-9, 1e6), (4, "replicates", 1e6, -1e-9)],
)
def test_other_units_signs_and_spacings_are_recovered(curve, seed, layout, x_unit, y_unit):
    rng = np.random.default_rng(seed)
    x = spread(curve, layout, rng)
    if "asymmetry" in curve.example:  # upside down, its top would be below its bottom
        y_unit = abs(y_unit)
    assert_recovered(curve, x * x_unit, value(curve.equation, curve.example, x) * y_unit, rng)


@pytest.mark.parametrize("name", SHIFTABLE)
def test_mirrored_data_at_timestamps_are_recovered(name):
    curve, rng = CURVES[name], np.random.default_rng(5)
    x = spread(curve, "even", rng)
    assert_recovered(curve, 1.7e9 + 60 * x, value(curve.equation, curve.example, x)[::-1], rng)


@pytest.mark.parametrize("name", DOSE_FORMS)
@pytest.mark.parametrize("slope", [0.7, -0.7, 2, -2])
def test_a_dilution_series_with_a_zero_dose(name, slope):
    curve, rng = CURVES[name], np.random.default_rng(6)
    truth = {**curve.example, "ec50": 3e-8, "hill_slope": slope}
    x = np.repeat([0, *np.geomspace(1e-10, 1e-5, 11)], 3)
    found = assert_recovered(curve, x, value(curve.equation, truth, x), rng)
    assert found["ec50"] == pytest.approx(3e-8, rel=0.25)
    assert found["top"] > found.get("bottom", 0)
    slopes = Program([derivative(tree(curve.equation), name) for name in truth])
    assert np.isfinite(slopes(leaves(truth, x), limiting=True)).all()


@pytest.mark.parametrize("name", PEAKS)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_narrow_peak_is_found_on_a_long_sloping_baseline(name, sign):
    curve, x = CURVES[name], np.linspace(100, 200, 20_000)
    peak = sign * np.exp(-(((x - 163.3) / 0.1) ** 2) / 2)
    y = 5 + 0.02 * x + peak + np.random.default_rng(7).normal(0, 0.03, len(x))
    guess = curve.guess(x, y)
    assert guess["center"] == pytest.approx(163.3, abs=0.05)
    assert value(curve.derived["fwhm"], guess) == pytest.approx(0.235, rel=0.3)


@pytest.mark.parametrize("name", ["sine", "damped_sine"])
@pytest.mark.parametrize(("count", "cycles"), [(30, 0.8), (40, 15.3), (20_000, 1234.5)])
def test_a_frequency_is_found_above_a_baseline(name, count, cycles):
    x = np.linspace(0, 1, count)
    y = 50 + np.sin(2 * np.pi * cycles * x + 2) + np.random.default_rng(8).normal(0, 0.02, count)
    assert CURVES[name].guess(x, y)["frequency"] == pytest.approx(cycles, abs=0.15)


ODD_DATA = [
    ([], []),
    ([1], [2]),
    ([1, 2], [3, 1]),
    ([0, 0, 0], [0, 0, 0]),
    ([2, 2, 2], [1, 2, 3]),
    ([1, 2, 3, 4], [5, 5, 5, 5]),
    ([-4, -3, -2, -1], [1, -2, 3, 0]),
    ([-1, 0, 1], [1, 0, 1]),
    ([0, 5e-324, 1e-300, 1e300], [1e300, -1e300, 0, 1e-300]),
    ([-1.7e308, 0, 1.7e308], [1.7e308, 1.7e308, -1.7e308]),
]


@every_curve
@pytest.mark.filterwarnings("error")
def test_a_guess_survives_odd_data(curve):
    for x, y in ODD_DATA:
        second = [np.array(y, float)] if curve.second else []
        guess = curve.guess(np.array(x, float), np.array(y, float), *second)
        assert set(guess) == set(curve.example) - set(linear(curve))


class Measured:
    """Each derived quantity, measured on the curve itself."""

    def __init__(self, curve, values):
        self.curve, self.values = curve, values
        self.low, self.high = curve.domain

    def at(self, x):
        return float(value(self.curve.equation, self.values, np.float64(x)))

    def slope(self, x):
        return (self.at(x + 1e-6) - self.at(x - 1e-6)) / 2e-6

    def having(self, **changes):
        return Measured(self.curve, {**self.values, **changes})

    def reaches(self, level, low=0.0, high=100.0):
        return optimize.brentq(lambda x: self.at(x) - level, low, high, xtol=1e-14)

    def time_to(self, share):
        return self.reaches(self.at(0) + share * (self.at(1e15) - self.at(0)))

    def turn(self):
        return optimize.brentq(self.slope, self.low + 0.01, self.high)

    def steepest(self):
        return optimize.minimize_scalar(lambda x: -self.slope(x), bounds=self.curve.domain).x

    def dose_at(self, share):
        if "ec50" in self.values:
            return self.time_to(share)
        return 10 ** self.reaches(self.at(-99) + share * (self.at(99) - self.at(-99)), -20, 20)

    def period(self):
        x = np.linspace(self.low, self.high, 500)
        before = np.flatnonzero(np.diff(np.sign(value(self.curve.equation, self.values, x))))
        first, _, third = (self.reaches(0, x[i], x[i + 1]) for i in before[:3])
        return third - first

    def half_life(self):
        if "frequency" in self.values:
            return self.period() / np.log2(self.at(0) / self.at(self.period()))
        return self.time_to(0.5)

    def fwhm(self):
        center, height = (self.values[name] for name in self.curve.peak)
        assert self.at(center) == pytest.approx(height)
        return self.reaches(height / 2, center) - self.reaches(height / 2, 0, center)

    def area(self):
        low = -np.inf if self.curve.name in SHIFTABLE else 0
        middle = self.values.get("center", 1)
        return integrate.quad(self.at, low, middle)[0] + integrate.quad(self.at, middle, np.inf)[0]


MEASURES = {
    "x_intercept": lambda m: m.reaches(0, -100),
    "vertex_x": Measured.turn,
    "vertex_y": lambda m: m.at(m.turn()),
    "slope_change": lambda m: m.slope(m.high) - m.slope(m.low),
    "half_life": Measured.half_life,
    "half_time": Measured.half_life,
    "time_constant": lambda m: m.time_to(1 - 1 / np.e),
    "initial": lambda m: m.at(0),
    "fast_half_life": lambda m: m.having(slow_amplitude=0).half_life(),
    "slow_half_life": lambda m: m.having(fast_amplitude=0).half_life(),
    "fast_fraction": lambda m: m.having(slow_amplitude=0, plateau=0).at(0) / (m.at(0) - m.at(1e9)),
    "mean_lifetime": lambda m: m.area() / m.at(0),
    "rate_constant": lambda m: -m.slope(1) / m.at(1) ** 2,
    "peak_time": Measured.turn,
    "elimination_half_life": lambda m: m.reaches(m.at(50) / 2, 50) - 50,
    "doubling_time": lambda m: m.reaches(2 * m.at(0)),
    "steepest_slope": lambda m: m.slope(m.steepest()),
    "lag_time": lambda m: m.steepest() - m.at(m.steepest()) / m.slope(m.steepest()),
    "change_per_decade": lambda m: m.at(30) - m.at(3),
    "initial_slope": lambda m: m.slope(0),
    "optimum": Measured.turn,
    "peak_rate": lambda m: m.at(m.turn()),
    "association_constant": lambda m: 1 / m.time_to(0.5),
    "tight_fraction": lambda m: m.having(bmax_weak=0).at(1e15) / m.at(1e15),
    "ec50": lambda m: m.dose_at(0.5),
    "ec90": lambda m: m.dose_at(0.9),
    "ec50_first": lambda m: m.having(change_second=0).dose_at(0.5),
    "ec50_second": lambda m: m.having(change_first=0).dose_at(0.5),
    "plateau": lambda m: m.at(1e15),
    "first_fraction": lambda m: (
        m.having(baseline=0, change_second=0).at(1e15) / m.having(baseline=0).at(1e15)
    ),
    "half_saturation": lambda m: m.time_to(0.5),
    "ic50": lambda m: m.time_to(0.5),
    "clearance": lambda m: m.values["dose"] / m.area(),
    "ki": lambda m: 1 / (m.slope(0) / m.having(inhibitor=1).slope(0) - 1),
    "ki_prime": lambda m: 1 / (m.at(1e15) / m.having(inhibitor=1).at(1e15) - 1),
    "alpha": lambda m: MEASURES["ki_prime"](m) / MEASURES["ki"](m),
    "fwhm": Measured.fwhm,
    "area": Measured.area,
    "period": Measured.period,
    "angular_frequency": lambda m: 2 * np.pi / m.period(),
}


@every_curve
@pytest.mark.parametrize("sign", [1, -1])
def test_derived_quantities_agree_with_the_curve(curve, sign):
    endings = ("width", "frequency", "hill_slope")
    signed = [n for n in curve.example if n.endswith(endings) and n not in curve.ranges]
    values = {n: v * sign if n in signed else v for n, v in curve.example.items()}
    if curve.second:
        values[curve.second] = curve.second_values[0]
    claims = {"ec50": "ec50"} if "ec50" in values else {}
    for name, text in {**claims, **curve.derived}.items():
        tolerance = 2.5e-4 if (curve.name, name) == ("voigt", "fwhm") else 1e-6
        measured = MEASURES[name](Measured(curve, values))
        assert value(text, values) == pytest.approx(measured, rel=tolerance, abs=0), name


@pytest.mark.parametrize("ratio", np.geomspace(0.01, 100, 9))
def test_the_voigt_width_holds_from_gaussian_to_lorentzian(ratio):
    curve = CURVES["voigt"]
    values = {**curve.example, "gaussian_width": 0.03, "lorentzian_width": 0.03 * ratio}
    expected = Measured(curve, values).fwhm()
    assert value(curve.derived["fwhm"], values) == pytest.approx(expected, rel=2.5e-4)


def row(curve):
    derived = ", ".join(f"`{name}`" for name in curve.derived)
    return f"| `{curve.name}` | `{curve.equation}` | {derived} |"


def test_the_manual_lists_every_curve():
    rows = [line for line in PAGE.read_text("utf-8").splitlines() if line.startswith("| `")]
    assert rows == [row(curve) for curve in CURVES.values()]
