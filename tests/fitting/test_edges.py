"""A maximum at which some fitted means are at the end of their range, against scipy's SLSQP."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import regstudio

INSIDE = 1e-300


def problem(family, link, seed, rows=40):
    """Return data whose true mean leaves its range, −log-likelihood, and the slacks."""
    random = np.random.default_rng(seed)
    design = np.column_stack([np.ones(rows), random.uniform(0, 1, (rows, 2))])
    score = design[:, 1:].mean(axis=1)
    if family == "poisson":
        y = random.poisson(np.maximum(10 * score - 4, 0))
    else:
        y = (random.random(rows) < 2.6 * score - 0.7).astype(int)

    def loss(beta):
        mean = np.exp(design @ beta) if link == "log" else design @ beta
        if family == "poisson":
            return -np.sum(
                special.xlogy(y, np.maximum(mean, INSIDE)) - mean - special.gammaln(y + 1)
            )
        return -np.log(np.maximum(np.where(y, mean, 1 - mean), INSIDE)).sum()

    def slacks(beta):
        eta = design @ beta
        if family == "poisson":
            return eta
        return -eta if link == "log" else np.append(eta, 1 - eta)

    return pd.DataFrame({"a": design[:, 1], "b": design[:, 2], "y": y}), loss, slacks


def constrained(loss, slacks, start):
    constraints = {"type": "ineq", "fun": slacks}
    return optimize.minimize(loss, start, method="SLSQP", constraints=constraints, tol=1e-13)


@pytest.mark.parametrize(("seed", "method"), [(0, "auto"), (1, "auto"), (2, "lm")])
@pytest.mark.parametrize(
    ("family", "link"), [("poisson", "identity"), ("binomial", "identity"), ("binomial", "log")]
)
def test_the_maximum_on_the_edge_is_reached(family, link, seed, method, notes, field):
    data, loss, slacks = problem(family, link, seed)
    oracle = constrained(loss, slacks, [-1 if link == "log" else 0.5, 0, 0])
    result = regstudio.fit(data, "y ~ a + b", family=family, link=link, method=method)
    found = result.to_dict()
    assert found["status"] == "converged"
    assert found["statistics"]["log_likelihood"] == pytest.approx(-oracle.fun, abs=1e-7)
    assert found["statistics"]["aic"] == pytest.approx(2 * oracle.fun + 6)
    assert field(result, "estimate") == pytest.approx(oracle.x, abs=1e-4)
    assert "on the edge" in notes(result)["at-bound"]


def test_errors_are_those_of_the_model_that_is_held_on_the_edge(field):
    x = np.repeat([2000.0, 2001, 2002, 2003], 3)
    y = np.array([0, 0, 0, 1, 3, 2, 7, 5, 6, 9, 12, 10])
    result = regstudio.fit({"x": x, "y": y}, "y ~ x", family="poisson", link="identity")
    slope = y.sum() / (x - 2000).sum()
    error = slope / np.sqrt(y.sum())
    assert field(result, "estimate") == pytest.approx([-2000 * slope, slope])
    assert field(result, "std_error") == pytest.approx([2000 * error, error])

    origin = regstudio.fit({"x": x - 2000, "y": y}, "y ~ x", family="poisson", link="identity")
    assert field(origin, "std_error") == [None, pytest.approx(error)]


def test_a_profile_follows_the_edge(field):
    data, loss, slacks = problem("poisson", "identity", 0)
    options = {"family": "poisson", "link": "identity", "intervals": "profile"}
    result = regstudio.fit(data, "y ~ a + b", **options)
    least = -result.to_dict()["statistics"]["log_likelihood"]
    for end in (field(result, "ci_low")[2], field(result, "ci_high")[2]):
        refit = constrained(
            lambda rest, end=end: loss(np.append(rest, end)),
            lambda rest, end=end: slacks(np.append(rest, end)),
            [1, 1],
        )
        assert 2 * (refit.fun - least) == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-4)


def test_the_curved_edge_of_an_equation(field):
    x = np.linspace(0, 1, 40)
    y = np.random.default_rng(0).poisson(np.maximum(12 * np.exp(-3 * x) - 2, 0))

    def mean(theta):
        return theta[0] * np.exp(-theta[1] * x) + theta[2]

    oracle = constrained(
        lambda theta: -stats.poisson.logpmf(y, np.maximum(mean(theta), 1e-12)).sum(),
        mean,
        [10, 1, 0],
    )
    start = {"a": 10, "k": 2, "c": 1}
    model = "y = a*exp(-k*x) + c"
    found = regstudio.fit({"x": x, "y": y}, model, family="poisson", link="identity", start=start)
    assert found.to_dict()["status"] == "converged"
    assert found.to_dict()["statistics"]["log_likelihood"] > -oracle.fun - 1e-6
    theta = field(found, "estimate")
    assert theta == pytest.approx(oracle.x, rel=1e-2)
    assert 0 <= mean(theta).min() < 1e-10


def test_a_mean_that_is_only_small_is_not_on_the_edge(notes, field):
    x = np.linspace(-12, 12, 49)
    y = np.random.default_rng(0).poisson(50 * np.exp(-(x**2) / 2))
    result = regstudio.fit({"x": x, "y": y}, "y = gaussian(x)", family="poisson", link="identity")
    assert "at-bound" not in notes(result)
    assert all(field(result, "std_error"))


@pytest.mark.parametrize("y", [[0, 0, 0, 1, 2, 4, 0, 0, 0], [1, 2, 4, 0, 0, 0, 5, 3, 6]])
def test_levels_whose_counts_are_all_zero(y):
    data = pd.DataFrame({"g": list("aaabbbccc"), "y": y})
    result = regstudio.fit(data, "y ~ g", family="poisson", link="identity")
    assert result.to_dict()["status"] == "converged"
    means = data.groupby("g").y.transform("mean")
    assert result.predict(data).fit.to_numpy() == pytest.approx(means, abs=1e-10)
