from itertools import combinations

import numpy as np
import pytest

import regstudio

OVERLAPPING = {"x": range(1, 11), "y": [1, 0, 0, 0, 0, 1, 1, 1, 1, 1]}


def logistic(data, model, **options):
    return regstudio.fit(data, model, family="binomial", **options)


def is_separated(x, y):
    """By exhaustion, in whole numbers: such a line can be turned to pass through two points."""
    for one, other in combinations(np.unique(x, axis=0), 2):
        sides = (x - one) @ ((other - one)[::-1] * [1, -1]) * (2 * y - 1)
        if sides.any() and (sides.min() >= 0 or sides.max() <= 0):
            return True
    return False


@pytest.mark.parametrize("seed", range(40))
def test_the_verdict_is_exact(seed, notes):
    random = np.random.default_rng(seed)
    x = random.integers(0, 4, (9, 2))
    y = np.append([0, 1], x[2:].sum(axis=1) + random.integers(-2, 3, 7) > 3)
    result = logistic({"u": x[:, 0] * 1e-9, "v": x[:, 1] + 1e6, "y": y}, "y ~ u + v")
    assert ("separation" in notes(result)) == is_separated(x, y)
    assert result.to_dict()["status"] == ("no-optimum" if is_separated(x, y) else "converged")


@pytest.mark.parametrize("options", [{}, {"method": "gd"}, {"loss": "mse"}, {"link": "probit"}])
def test_the_columns_are_named_and_there_are_no_errors(options, field, notes):
    u, v, idle = np.random.default_rng(0).normal(size=(3, 60))
    result = logistic({"u": u, "v": v, "idle": idle, "y": u > v}, "y ~ idle + u + v", **options)
    assert notes(result)["separation"].startswith(
        "u and v together predict y without error in every"
    )
    assert set(field(result, "std_error")) == {None}
    assert result.to_dict()["derived"] == []


def test_a_pure_level_is_quasi_complete_and_a_bound_mends_it(notes):
    data = {"g": list("aaaabbb"), "x": [1, 2, 3, 4, 1, 2, 3], "y": [0, 1, 0, 1, 1, 1, 1]}
    note = notes(logistic(data, "y ~ x + g"))["separation"]
    assert "g predicts y without error in rows 5, 6 and 7 (quasi-complete" in note
    assert set(notes(logistic(data, "y ~ x + g", bounds={"g[b]": (None, 5)}))) == {"at-bound"}


def test_a_level_of_zero_counts(notes):
    data = {"g": list("aaabbb"), "n": [0, 0, 0, 2, 0, 5]}
    assert "rows 1, 2 and 3" in notes(regstudio.fit(data, "n ~ g", family="poisson"))["separation"]


def test_one_crossed_pair_among_many_rows_is_enough():
    x = np.linspace(-1, 1, 20_000)
    y = x > 0
    assert logistic({"x": x, "y": y}, "y ~ x").to_dict()["status"] == "no-optimum"
    y[[9_999, 10_000]] = True, False
    assert logistic({"x": x, "y": y}, "y ~ x").to_dict()["status"] == "converged"


@pytest.mark.parametrize("options", [{}, {"method": "gd", "max_steps": 200}, {"method": "bfgs"}])
def test_the_mse_can_lack_a_minimum_though_the_classes_overlap(options, notes):
    start = {"Intercept": -11, "x": 2}
    result = logistic(OVERLAPPING, "y ~ x", loss="mse", start=start, **options)
    assert "MSE has no minimum" in notes(result)["no-optimum"]
    assert logistic(OVERLAPPING, "y ~ x").to_dict()["status"] == "converged"


def test_a_minimum_of_the_mse_that_a_step_beats_is_called_local(notes):
    data = {"x": range(12), "y": [0, 0, 0, 1, 0, 0, 1, 1, 1, 1, 1, 1]}
    result = logistic(data, "y ~ x", loss="mse")
    assert result.to_dict()["statistics"]["rss"] > 1  # a step gets all but one row right
    assert "falls without end" in notes(result)["other-minimum"]


def test_a_start_on_a_plateau_does_not_deny_a_minimum_that_exists():
    data = {"x": range(8), "y": [0, 0, 1, 0, 1, 0, 1, 1]}
    result = logistic(data, "y ~ x", loss="mse", start={"Intercept": 26, "x": -4})
    assert result.to_dict()["status"] in ("stalled", "converged")


def test_an_equation_that_separates_has_no_optimum():
    result = logistic({"x": range(6), "y": [0, 0, 0, 1, 1, 1]}, "y = a + b*x", link="logit")
    assert result.to_dict()["status"] == "no-optimum"
