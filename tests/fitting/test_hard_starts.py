"""Equations whose minimum random draws alone would miss. The oracle is scipy, from the truth."""

import numpy as np
import pytest
from scipy import optimize, signal, stats

import regstudio
from regstudio.compute.periodogram import periodogram
from regstudio.data.frames import from_frame
from regstudio.expressions.parser import parse
from regstudio.expressions.tree import Name, Parameter, rewrite
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.starts.dimensions import dimensions_of
from tests.benchmarks.hard_starts import SAME_RSS, fitted, posed

KINDS = [
    "uneven_sine",
    "many_cycles",
    "typed_gaussians",
    "resonance",
    "pulse",
    "steps",
    "tight_binding",
    "cooling",
    "logistic",
]
YEARS = np.arange(2005.0, 2024)


def noise(count, sd):
    return np.random.default_rng(0).normal(0, sd, count)


def estimates(result):
    return {one["name"]: one for one in result.to_dict()["parameters"]}


@pytest.mark.parametrize("kind", KINDS)
def test_a_hard_problem_in_random_units_is_solved(kind):
    model, table, reference = posed(kind, seed=0, number=0)
    result, _ = fitted(table, model)
    assert result["status"] == "converged"
    assert result["statistics"]["rss"] <= reference * (1 + SAME_RSS)


def test_the_periodogram_agrees_with_scipy():
    x = np.sort(np.random.default_rng(1).uniform(0, 50, 80))
    y = np.sin(7 * x) + noise(80, 0.5)
    y -= np.polyval(np.polyfit(x, y, 1), x)
    cycles, shares = (one[:1000] for one in periodogram(x, y))
    angular = 2 * np.pi * cycles / np.ptp(x)
    expected = signal.lombscargle(x, y, angular, normalize=True, floating_mean=True)
    assert shares == pytest.approx(expected, abs=0.01)


def test_a_slow_wave_is_not_taken_for_its_aliases():
    """With times that are nearly even, many faster waves fit about as well, and some better."""
    for seed in range(3):
        random = np.random.default_rng(seed)
        t = np.arange(40) + random.normal(0, 0.004, 40)
        y = np.sin(0.6 * t) + random.normal(0, 0.3, 40)
        result = regstudio.fit({"t": t, "y": y}, "y = a*sin(w*t + p)")
        assert estimates(result)["w"]["estimate"] == pytest.approx(0.6, abs=0.03)


def test_units_follow_from_the_equation():
    tree = rewrite(
        parse("a/sqrt(1 + q^2*(x/f - f/x)^2) + b*exp(-k*x)"),
        lambda n: (Name("0") if n.name == "x" else Parameter(n.name)) if isinstance(n, Name) else n,
    )
    powers = dimensions_of(tree, ("a", "q", "f", "b", "k"), 1)
    assert powers.tolist() == [[0, 1], [0, 0], [1, 0], [0, 1], [-1, 0]]


@pytest.mark.parametrize("rate", [0.25, -0.25])
@pytest.mark.parametrize("options", [{}, {"family": "poisson", "link": "identity"}])
def test_calendar_years_give_the_fit_of_years_from_zero(rate, options):
    y = np.random.default_rng(0).poisson(300 * np.exp(rate * (YEARS - 2014)))
    far = estimates(regstudio.fit({"year": YEARS, "y": y}, "y = a*exp(b*year)", **options))
    near = estimates(regstudio.fit({"year": YEARS - 2014, "y": y}, "y = a*exp(b*year)", **options))
    for key in ("estimate", "std_error"):
        assert far["b"][key] == pytest.approx(near["b"][key], rel=1e-5)
    at_2014 = np.log(far["a"]["estimate"]) + 2014 * far["b"]["estimate"]
    assert at_2014 == pytest.approx(np.log(near["a"]["estimate"]))


def test_a_bound_on_a_center_is_in_the_users_own_years():
    x = np.linspace(1990, 2020, 60)
    table = {"x": x, "y": np.exp(-((x - 2003) ** 2) / 8) + noise(60, 0.02)}
    for low, expected in [(1990, 2003), (2004, 2004)]:
        result = regstudio.fit(table, "y = gaussian(x)", bounds={"center": (low, None)})
        assert estimates(result)["center"]["estimate"] == pytest.approx(expected, abs=0.05)


def test_a_parameter_that_no_float_can_hold_gets_the_offer_to_shift_x():
    t = np.linspace(0, 100, 40)
    table = from_frame({"unix time": 1.7e9 + t, "y": 3 * np.exp(-t / 20) + noise(40, 0.01)})
    first, *_ = analyze(table, FitSpec("y = a*exp(-k*`unix time`)")).notes
    assert first.code == "distant-origin"
    assert first.remedy.options["model"] == "y = a*exp(-k*(`unix time` - 1700000000))"
    mended = analyze(table, FitSpec(**first.remedy.options))
    assert mended.fit.path[-1] == pytest.approx([3, 0.05], rel=0.01)


def test_a_step_is_put_in_the_best_gap_and_has_converged(notes):
    x = np.arange(3000.0)
    y = 0.5 * (x > 1234) + noise(3000, 0.3)
    left = np.cumsum(y - y.mean())[:-1]
    gap = np.argmax(left**2 / (x[1:] * (3000 - x[1:])))
    result = regstudio.fit({"x": x, "y": y}, "y = a + b*(x > k)")
    assert result.to_dict()["status"] == "converged"
    assert estimates(result)["k"]["estimate"] == pytest.approx(gap + 0.5)
    assert "between two rows" in notes(result)["at-corner"]

    misplaced = regstudio.fit({"x": x, "y": y}, "y = a + b*(x > k)", start={"k": 500})
    assert misplaced.to_dict()["status"] == "stalled"


@pytest.mark.parametrize("bounds", [{}, {"w": (0, 1), "s1": (0, None), "s2": (0, None)}])
def test_a_typed_mixture_reaches_its_maximum(bounds):
    random = np.random.default_rng(0)
    x = np.append(random.normal(5400, 600, 70), random.normal(8000, 550, 130))

    def minus_log_likelihood(theta):
        w, m1, s1, m2, s2 = theta * [1, 1e3, 1e3, 1e3, 1e3]
        return -np.log(w * stats.norm.pdf(x, m1, s1) + (1 - w) * stats.norm.pdf(x, m2, s2)).sum()

    oracle = optimize.minimize(
        minus_log_likelihood, [0.35, 5.4, 0.6, 8, 0.55], bounds=[(0.1, 0.9)] + [(0.1, 10)] * 4
    )
    density = "w*exp(-((x - m1)/s1)^2/2)/s1 + (1 - w)*exp(-((x - m2)/s2)^2/2)/s2"
    model = f"log_likelihood = log({density}) - log(2*pi)/2"
    result = regstudio.fit({"x": x}, model, bounds=bounds).to_dict()
    assert result["status"] == "converged"
    assert result["statistics"]["log_likelihood"] == pytest.approx(-oracle.fun)
