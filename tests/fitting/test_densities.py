"""Distributions and typed likelihoods, against scipy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_hess3

import regstudio
from regstudio.models.distributions.registry import DISTRIBUTIONS


def mixture(*theta):
    count = (len(theta) + 1) // 3
    parts = [stats.Normal(mu=mu, sigma=sd) for mu, sd in np.reshape(theta[: 2 * count], (-1, 2))]
    return stats.Mixture(parts, weights=[*theta[2 * count :], 1 - sum(theta[2 * count :])])


# scipy's distribution at our parameters, and two sets of them.
PEERS = {
    "normal()": (stats.norm, (5, 2), (1.7e9, 0.3)),
    "lognormal()": (lambda m, s: stats.lognorm(s, scale=np.exp(m)), (1, 0.5), (-20, 3)),
    "exponential()": (lambda rate: stats.expon(scale=1 / rate), (2,), (1e-9,)),
    "gamma()": (lambda a, rate: stats.gamma(a, scale=1 / rate), (0.2, 3), (900, 1e7)),
    "weibull()": (lambda c, scale: stats.weibull_min(c, scale=scale), (0.5, 1e-8), (60, 4e5)),
    "beta()": (stats.beta, (0.4, 0.7), (30, 2000)),
    "student_t()": (lambda m, s, df: stats.t(df, m, s), (3, 2, 4), (-1e4, 0.01, 0.8)),
    "gumbel()": (stats.gumbel_r, (10, 3), (2020, 0.01)),
    "poisson()": (stats.poisson, (0.3,), (5000,)),
    "negative_binomial()": (lambda n, mu: stats.nbinom(n, n / (n + mu)), (0.4, 3), (20, 900)),
}
CASES = [(call, theta) for call, (_, *sets) in PEERS.items() for theta in sets]
SCIPY_FITS = {
    "lognormal()": lambda x: stats.lognorm(*stats.lognorm.fit(x, floc=0)),
    "gamma()": lambda x: stats.gamma(*stats.gamma.fit(x, floc=0)),
    "weibull()": lambda x: stats.weibull_min(*stats.weibull_min.fit(x, floc=0)),
    "beta()": lambda x: stats.beta(*stats.beta.fit(x, floc=0, fscale=1)),
    "student_t()": lambda x: stats.t(*stats.t.fit(x)),
    "gumbel()": lambda x: stats.gumbel_r(*stats.gumbel_r.fit(x)),
    "normal()": lambda x: stats.norm(*stats.norm.fit(x)),
    "exponential()": lambda x: stats.expon(*stats.expon.fit(x, floc=0)),
}
SHARES = np.array([1e-9, 0.01, 0.3, 0.5, 0.95, 1 - 1e-6])


def log_density(peer, x):
    return (peer.logpmf if hasattr(peer.dist, "pmf") else peer.logpdf)(x)


def test_every_distribution_has_a_peer():
    assert {call for call in DISTRIBUTIONS if "mixture" not in call} == set(PEERS)


@pytest.mark.parametrize(("call", "theta"), CASES)
def test_density_cdf_and_quantiles(call, theta):
    ours, peer, theta = DISTRIBUTIONS[call], PEERS[call][0](*theta), np.array(theta, float)
    x = peer.ppf(SHARES)
    assert_allclose(ours.quantiles(SHARES, theta), x, rtol=1e-9)
    assert_allclose(ours.cdf(x, *theta), peer.cdf(x), rtol=1e-9)
    assert_allclose(ours.densities(x, theta)[0], np.exp(log_density(peer, x)), rtol=1e-8)


@pytest.mark.parametrize("count", range(2, 7))
def test_density_cdf_and_quantiles_of_a_mixture(count):
    theta = np.array(
        [*np.ravel([(3 * n - 4, 1 + n / 2) for n in range(count)]), *[0.15] * (count - 1)]
    )
    ours, peer = DISTRIBUTIONS[f"normal_mixture({count})"], mixture(*theta)
    x = ours.quantiles(SHARES, theta)
    assert_allclose([peer.cdf(x), ours.cdf(x, *theta)], [SHARES] * 2, rtol=1e-9)
    whole, *parts = ours.densities(x, theta)
    assert_allclose([whole, sum(parts)], [peer.pdf(x)] * 2, rtol=1e-9)


@pytest.mark.parametrize("count", [30, 5000])
@pytest.mark.parametrize(("call", "truth"), CASES)
def test_a_fit_reaches_at_least_scipys_likelihood(call, truth, count, field):
    peer = PEERS[call][0]
    x = peer(*truth).rvs(count, random_state=count)
    result = regstudio.fit({"x": x}, f"x ~ {call}")
    theta, reached = field(result, "estimate"), result.to_dict()["statistics"]["log_likelihood"]
    assert result.to_dict()["status"] == "converged"
    assert reached == pytest.approx(log_density(peer(*theta), x).sum(), rel=1e-8)
    with np.errstate(all="ignore"):
        if call in SCIPY_FITS:
            best = log_density(SCIPY_FITS[call](x), x).sum()
        else:
            loss = lambda logs: -log_density(peer(*np.exp(logs)), x).sum()  # noqa: E731
            best = -optimize.minimize(loss, np.log(truth), method="Nelder-Mead").fun
    assert reached >= best - (1e-4 if 1e6 in theta else 1e-6)


@pytest.mark.parametrize(("call", "truth"), CASES[::2])
def test_errors_come_from_the_observed_information(call, truth, field):
    peer = PEERS[call][0]
    x = peer(*truth).rvs(200, random_state=1)
    result = regstudio.fit({"x": x}, f"x ~ {call}")
    theta = np.array(field(result, "estimate"))
    hessian = approx_hess3(np.ones(len(theta)), lambda s: -log_density(peer(*s * theta), x).sum())
    errors = np.abs(theta) * np.diag(np.linalg.inv(hessian)) ** 0.5
    assert_allclose(field(result, "std_error"), errors, rtol=1e-4)


def test_weights_are_frequencies(field):
    tallied = regstudio.fit(
        {"k": [0, 1, 2, 5], "f": [9, 5, 3, 2]}, "k ~ negative_binomial()", weights="f"
    )
    listed = regstudio.fit({"k": np.repeat([0, 1, 2, 5], [9, 5, 3, 2])}, "k ~ negative_binomial()")
    assert_allclose(field(tallied, "std_error"), field(listed, "std_error"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "truth", [(0, 1, 3, 1, 0.4), (0, 1, 1000, 0.5, 0.95), (-5, 1, 0, 0.3, 2, 2, 0.3, 0.2)]
)
def test_a_mixture_finds_the_maximum_near_the_truth(truth, seed, field):
    x = mixture(*truth).sample(400, rng=seed)
    result = regstudio.fit({"x": x}, f"x ~ normal_mixture({(len(truth) + 1) // 3})")
    gaps = np.subtract(field(result, "estimate"), truth) / field(result, "std_error")
    assert np.abs(gaps).max() < 4
    assert result.to_dict()["statistics"]["log_likelihood"] > mixture(*truth).logpdf(x).sum()


def test_a_component_cannot_collapse_onto_one_value(field, notes):
    x = np.append(stats.norm.ppf(np.linspace(0.02, 0.98, 40)), [30, 30])
    result = regstudio.fit({"x": x}, "x ~ normal_mixture(2)")
    assert field(result, "estimate")[3] > 0.01
    assert "single value" in notes(result)["at-bound"]


RANDOM = np.random.default_rng(4)
LIFE = 3e-7 * RANDOM.weibull(1.7, 150)
TYPED = {
    "t": np.minimum(LIFE, 4e-7),
    "failed": LIFE < 4e-7,
    "when": RANDOM.normal(1.7e9, 5e3, 150),
    "dose": (DOSE := RANDOM.uniform(0, 5e4, 150)),
    "n": RANDOM.poisson(np.exp(1 + DOSE / 3e4)) * (RANDOM.random(150) > 0.3),
    "y": RANDOM.normal(7 + DOSE / 1e3, 1 + DOSE / 1e4),
}


@pytest.mark.parametrize(
    ("text", "by_row", "truth"),
    [
        (
            "failed*(log(k/s) + (k - 1)*log(t/s)) - (t/s)^k",
            lambda k, s: np.where(
                TYPED["failed"],
                stats.weibull_min.logpdf(TYPED["t"], k, scale=s),
                stats.weibull_min.logsf(TYPED["t"], k, scale=s),
            ),
            (1.7, 3e-7),
        ),
        (
            "-log(2*pi*s^2)/2 - (when - m)^2/(2*s^2)",
            lambda s, m: stats.norm.logpdf(TYPED["when"], m, s),
            (5e3, 1.7e9),
        ),
        (
            "log(p*(n == 0) + (1 - p)*exp(n*(a + b*dose) - exp(a + b*dose) - lgamma(n + 1)))",
            lambda p, a, b: np.log(
                p * (TYPED["n"] == 0)
                + (1 - p) * stats.poisson.pmf(TYPED["n"], np.exp(a + b * DOSE))
            ),
            (0.3, 1, 1 / 3e4),
        ),
        (
            "-log(c + d*dose) - log(2*pi)/2 - ((y - a - b*dose)/(c + d*dose))^2/2",
            lambda c, d, a, b: stats.norm.logpdf(TYPED["y"], a + b * DOSE, c + d * DOSE),
            (1, 1e-4, 7, 1e-3),
        ),
    ],
    ids=["censored", "timestamps", "zero-inflated", "uneven"],
)
@pytest.mark.parametrize("seed", range(2))
def test_a_typed_likelihood_needs_no_start(text, by_row, truth, seed, field):
    result = regstudio.fit(TYPED, f"log_likelihood = {text}", seed=seed)
    theta, errors = (np.array(field(result, name)) for name in ("estimate", "std_error"))
    assert result.to_dict()["statistics"]["log_likelihood"] == pytest.approx(by_row(*theta).sum())
    assert (np.abs(theta - truth) < 4 * errors).all()
    hessian = approx_hess3(0 * theta, lambda z: -by_row(*theta + z * errors).sum(), epsilon=1e-2)
    assert_allclose(np.diag(np.linalg.inv(hessian)), 1, rtol=1e-3)


def test_a_typed_likelihood_has_profile_intervals(field):
    result = regstudio.fit({"t": [1, 3, 8]}, "log_likelihood = log(r) - r*t", intervals="profile")
    for (end,) in (field(result, "ci_low"), field(result, "ci_high")):
        drop = 3 * np.log(0.25 / end) - 12 * (0.25 - end)
        assert 2 * drop == pytest.approx(stats.chi2.ppf(0.95, 1))


def test_a_maximum_at_a_corner_is_found_and_gets_no_error(field, notes):
    result = regstudio.fit({"x": [1, 2, 4, 8, 30]}, "log_likelihood = -log(2*b) - abs(x - m)/b")
    assert field(result, "estimate") == pytest.approx([7, 4])
    assert field(result, "std_error")[1] is None
    assert "corner in m" in notes(result)["at-corner"]


@pytest.mark.parametrize(
    ("text", "code"),
    [("a*x", "no-optimum"), ("log(a*b) - a*b*x", "not-identifiable")],
)
def test_a_typed_likelihood_without_one_maximum_says_so(text, code, field, notes):
    result = regstudio.fit({"x": [1, 2, 4, 8]}, f"log_likelihood = {text}")
    assert code in notes(result)
    assert set(field(result, "std_error")) == {None}


@pytest.mark.parametrize(
    ("x", "model", "cause"),
    [
        ([1, 2, 0, 4], "x ~ weibull()", "above 0, but x is 0 in row 3"),
        ([0.1, 1, 0.5, 0.2], "x ~ beta()", "x is 1 in row 2"),
        ([1, 2, 3.5, 4], "x ~ poisson()", "whole numbers from 0, but x is 3.5 in row 3"),
        ([2, 2, 2, 2], "x ~ gamma()", "x is constant"),
        ([0, 0, 0, 0], "x ~ exponential()", "x is constant"),
        ([1, 2, 3, 4], "x ~ gama()", r"Did you mean gamma\(\)"),
        ([1, 2, 3, 4], "x ~ normal_mixture(99)", "no distribution"),
        ([1, 2, 3, 4], "x ~ normal_mixture(2)", "too few rows"),
        ([1, 2, 3, 4], "log_likelihood = a*q", "uses no column"),
        ([1, 2, -3, 4], "log_likelihood = log(x) - a^2", "row 3"),
    ],
)
def test_bad_input_names_its_cause(x, model, cause):
    with pytest.raises(regstudio.InputError, match=cause):
        regstudio.fit({"x": x}, model)
