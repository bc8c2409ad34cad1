"""Tallied rows, likelihoods with no maximum, and starts that need care."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import regstudio

TALLY = pd.DataFrame(
    {
        "x": [1.0, 2, 3, 4, 1, 2, 3, 4],
        "hit": [0, 0, 0, 0, 1, 1, 1, 1],
        "c": [0, 1, 1, 2, 1, 2, 4, 3],
        "w": [30, 21, 12, 5, 4, 11, 19, 33],
    }
)
SEPARATED = {"x": [1.0, 2, 3, 4, 5, 6], "y": [0, 0, 0, 1, 1, 1]}
TOUCHING = {"x": [1.0, 2, 3, 3, 5, 6], "y": [0, 0, 0, 1, 1, 1]}


def tallied_and_repeated(model, **options):
    repeated = TALLY.loc[TALLY.index.repeat(TALLY.w)].reset_index(drop=True)
    return regstudio.fit(TALLY, model, weights="w", **options), regstudio.fit(
        repeated, model, **options
    )


REQUESTS = [
    ("hit ~ x", {"family": "binomial"}),
    ("hit ~ x", {"family": "binomial", "loss": "mse"}),
    ("hit ~ x", {"family": "binomial", "loss": "mse", "link": "identity"}),
    ("c ~ x", {"family": "poisson"}),
    ("c ~ poisson()", {}),
    ("log_likelihood = c*log(r) - r", {}),
]


@pytest.mark.parametrize("errors", [None, "hc1", "hc3"])
@pytest.mark.parametrize(("model", "options"), REQUESTS)
def test_frequencies_give_the_results_of_repeated_rows(model, options, errors, field, notes):
    tallied, repeated = tallied_and_repeated(
        model, **options, **({"covariance": errors} if errors else {})
    )
    for name in ("estimate", "std_error"):
        assert_allclose(field(tallied, name), field(repeated, name), rtol=1e-5)
    found, expected = (
        {name: value for name, value in result.to_dict()["statistics"].items() if value is not None}
        for result in (tallied, repeated)
    )
    assert found == pytest.approx(expected, rel=1e-5)
    assert "overdispersion" not in notes(tallied)


@pytest.mark.parametrize(("model", "options"), [REQUESTS[2], REQUESTS[4]])
def test_a_bootstrap_draws_observations_and_not_rows(model, options, field):
    widths = [
        np.subtract(field(result, "ci_high"), field(result, "ci_low"))
        for result in tallied_and_repeated(model, intervals="bootstrap", **options)
    ]
    assert_allclose(*widths, rtol=0.15)


@pytest.mark.parametrize("data", [SEPARATED, TOUCHING])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("log_likelihood = y*(a + b*x) - log(1 + exp(a + b*x))", {}),
        ("y = 1/(1 + exp(-k*(x - m)))", {"family": "binomial"}),
        ("y = 1/(1 + exp(-k*(x - m)))", {"family": "binomial", "loss": "mse"}),
        ("y = a + b*x", {"family": "binomial", "link": "logit"}),
        ("log_likelihood = log(r) - x", {}),
    ],
)
def test_a_typed_model_that_runs_off_has_no_optimum(data, model, options):
    assert regstudio.fit(data, model, **options).to_dict()["status"] == "no-optimum"


TEXTBOOK = [
    "log_likelihood = y*(a + b*x) - log(1 + exp(a + b*x))",
    "log_likelihood = y*log(1/(1 + exp(-a - b*x))) + (1 - y)*log(1 - 1/(1 + exp(-a - b*x)))",
]
OVERFLOWING = "log_likelihood = y*(a + b*x) - log(2 + 2*exp(a + b*x))"


def separated(seed, touching):
    random = np.random.default_rng(seed)
    count = random.integers(6, 40)
    x = np.sort(random.normal(random.choice([0, 3]), 1, count)) * 10.0 ** random.integers(-1, 3)
    cut = random.integers(2, count - 2)
    x[cut] = x[cut - touching]
    return {"x": x, "y": np.arange(count) >= cut}


@pytest.mark.parametrize("touching", [False, True])
@pytest.mark.parametrize("seed", range(1, 3))
def test_separated_classes_never_pass_for_a_minimum(seed, touching):
    def status(model, **options):
        return regstudio.fit(separated(seed, touching), model, **options).to_dict()["status"]

    assert {status(model) for model in TEXTBOOK} == {"no-optimum"}
    assert status("y = b*(x - m)", family="binomial", link="logit") == "no-optimum"
    assert status(OVERFLOWING) != "converged"


@pytest.mark.parametrize(
    ("model", "far"), [*((model, 5000) for model in TEXTBOOK), (OVERFLOWING, 500)]
)
def test_a_far_row_does_not_upset_a_typed_logistic_likelihood(model, far, field):
    x, y = [1.0, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]
    expected = sm.Logit(y, sm.add_constant(x)).fit(disp=False)
    result = regstudio.fit({"x": [*x, far], "y": [*y, 1]}, model)
    assert_allclose(field(result, "estimate"), expected.params, rtol=1e-6)
    assert_allclose(field(result, "std_error"), expected.bse, rtol=1e-6)


@pytest.mark.parametrize("loss", ["mse", "likelihood"])
def test_a_log_link_cannot_reach_a_group_of_zeros(loss, notes):
    data = {"g": list("aaabbb"), "y": [2.0, 3, 4, 0, 0, 0]}
    assert "run off" in notes(regstudio.fit(data, "y ~ g", link="log", loss=loss))["no-optimum"]


def test_an_estimate_near_zero_and_a_level_ridge_are_no_runaways(notes):
    data = {"x": [-2.0, -1, 1, 2, -2, -1, 1, 2.001], "y": [0, 0, 0, 0, 1, 1, 1, 1]}
    options = {"family": "binomial", "link": "logit"}
    assert regstudio.fit(data, "y = a + b*x", **options).to_dict()["status"] == "converged"
    assert "no-optimum" not in notes(regstudio.fit(TALLY, "c = a*b*x", family="poisson"))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("truth", "named", "typed"),
    [
        (stats.gamma(3, scale=40), "gamma", "a*log(b) - lgamma(a) + (a - 1)*log(x) - b*x"),
        (
            stats.beta(2, 5),
            "beta",
            "lgamma(a + b) - lgamma(a) - lgamma(b) + (a - 1)*log(x) + (b - 1)*log(1 - x)",
        ),
        (
            stats.nbinom(2, 0.2),
            "negative_binomial",
            "lgamma(x + r) - lgamma(r) - lgamma(x + 1) + r*log(r/(r + m)) + x*log(m/(r + m))",
        ),
    ],
)
def test_typed_densities_with_lgamma_need_no_start(truth, named, typed, seed, field):
    data = {"x": truth.rvs(150, random_state=seed).astype(float)}
    expected = field(regstudio.fit(data, f"x ~ {named}()"), "estimate")
    found = field(regstudio.fit(data, f"log_likelihood = {typed}"), "estimate")
    assert_allclose(sorted(found), sorted(expected), rtol=1e-5)


def clusters(*sizes):
    random = np.random.default_rng(1)
    return {"x": np.concatenate([random.normal(6 * n, 1, size) for n, size in enumerate(sizes)])}


def test_a_typed_mixture_prefers_its_true_maximum(field):
    model = "log_likelihood = log(q*exp(-(x - a)^2/2) + (1 - q)*exp(-(x - b)^2/2))"
    result = regstudio.fit(clusters(120, 80), model)
    assert abs(field(result, "estimate")[0] - 0.5) == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("share", [0.6, 0.8])
def test_a_fixed_weight_goes_to_the_component_that_it_suits(share):
    result = regstudio.fit(clusters(40, 40, 120), "x ~ normal_mixture(3)", fix={"weight1": share})
    found = {p["name"]: p["estimate"] for p in result.to_dict()["parameters"]}
    assert found["mean1"] == pytest.approx(12, abs=0.3)
    assert sorted([found["mean2"], found["mean3"]]) == pytest.approx([0, 6], abs=0.4)


def test_powers_of_a_year_stay_identifiable(field):
    year = np.arange(1990.0, 2021)
    data = {"year": year, "c": np.random.default_rng(0).poisson(20 + 8 * np.sin(year / 5))}
    oracle = sm.GLM(data["c"], np.vander(year - 2005, 5), sm.families.Poisson()).fit()
    result = regstudio.fit(data, "c ~ poly(year, 4)", family="poisson")
    found = [field(result, name)[-1] for name in ("estimate", "std_error")]
    assert_allclose(found, [oracle.params[0], oracle.bse[0]], rtol=1e-3)


def test_a_rate_through_the_origin_needs_no_start(field):
    result = regstudio.fit(TALLY, "c ~ 0 + x", family="poisson", link="identity")
    assert field(result, "estimate") == pytest.approx([TALLY.c.sum() / TALLY.x.sum()])


def test_a_term_that_is_fixed_acts_as_an_offset(field):
    result = regstudio.fit(TALLY, "c ~ log(w)", family="poisson", fix={"log(w)": 1})
    assert field(result, "estimate")[0] == pytest.approx(np.log(TALLY.c.sum() / TALLY.w.sum()))
