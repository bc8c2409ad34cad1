"""Censored responses against scipy's distributions and likelihoods written out here."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import regstudio
from regstudio.compute.survival import masses_of
from regstudio.data.frames import from_frame
from regstudio.expressions.derivative import derivative
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Parameter, substitute
from regstudio.feedback.errors import InputError, MendableError
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.distributions.registry import DISTRIBUTIONS
from regstudio.models.tails import extreme_tails, gamma_tails, normal_tails, t_tails

PEERS = {
    "normal()": (stats.norm, (5, 2)),
    "lognormal()": (lambda m, s: stats.lognorm(s, scale=np.exp(m)), (1, 0.6)),
    "exponential()": (lambda rate: stats.expon(scale=1 / rate), (0.3,)),
    "gamma()": (lambda shape, rate: stats.gamma(shape, scale=1 / rate), (2.5, 0.5)),
    "weibull()": (lambda shape, scale: stats.weibull_min(shape, scale=scale), (1.7, 40)),
    "beta()": (stats.beta, (2, 4)),
    "student_t()": (lambda at, scale, df: stats.t(df, at, scale), (3, 2, 2)),
    "gumbel()": (stats.gumbel_r, (10, 3)),
}
NOISES = {
    "gaussian": (lambda eta, sigma: stats.norm(eta, sigma), (0.5,)),
    "weibull": (lambda eta, shape: stats.weibull_min(shape, scale=np.exp(eta)), (2,)),
    "lognormal": (lambda eta, sigma: stats.lognorm(sigma, scale=np.exp(eta)), (0.5,)),
    "gamma": (lambda eta, shape: stats.gamma(shape, scale=np.exp(eta) / shape), (3,)),
    "student-t": (lambda eta, sigma, df: stats.t(df, eta, sigma), (0.5, 2)),
}


def with_every_kind_of_limit(y):
    """Some rows below a limit, some above, some in intervals, and the rest exact."""
    cuts = np.quantile(y, [0.1, 0.3, 0.5, 0.7, 0.85])
    place = np.searchsorted(cuts, y)
    ends = np.array([np.nan, *cuts, np.nan])
    is_exact = (np.arange(len(y)) % 3 > 0) & (place > 0) & (place < len(cuts))
    low = np.where(is_exact, y, ends[place])
    return pd.DataFrame({"low": low, "high": np.where(is_exact, y, ends[place + 1])})


def log_likelihood(peer, table):
    low = table.low.fillna(-np.inf).to_numpy()
    high = table.high.fillna(np.inf).to_numpy()
    with np.errstate(all="ignore"):
        return np.where(low == high, peer.logpdf(low), np.log(peer.cdf(high) - peer.cdf(low))).sum()


def assert_is_the_maximum(result, function):
    """The value agrees, the slope is 0, and the curvature gives the standard errors."""
    content = result.to_dict()
    assert content["status"] == "converged"
    theta, errors = np.array([[p["estimate"], p["std_error"]] for p in content["parameters"]]).T
    assert content["statistics"]["log_likelihood"] == pytest.approx(function(theta), rel=1e-10)
    moves = np.diag(errors) / 1000
    assert_allclose([function(theta + a) - function(theta - a) for a in moves], 0, atol=1e-8)
    curvature = [
        [
            sum(i * j * function(theta + i * a + j * b) for i in (1, -1) for j in (1, -1))
            for a in moves
        ]
        for b in moves
    ]
    assert_allclose(np.diag(np.linalg.inv(np.array(curvature) / -4e-6)), 1, rtol=1e-3)


def lifetimes(count=80, seed=1):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 2, count)
    g = np.resize(["a", "b"], count)
    life = np.exp(2 + 0.5 * x + 0.4 * (g == "b")) * random.weibull(1.8, count)
    end = random.uniform(5, 40, count)
    return pd.DataFrame({"x": x, "g": g, "t": np.minimum(life, end), "seen": 1 * (life <= end)})


def estimates(table, model, **options):
    return [p["estimate"] for p in regstudio.fit(table, model, **options).to_dict()["parameters"]]


def test_every_continuous_distribution_has_tails():
    assert all(one.support.discrete == (one.tails is None) for one in DISTRIBUTIONS.values())


@pytest.mark.parametrize("call", PEERS)
def test_a_censored_distribution_is_at_its_maximum_with_its_percentiles(call):
    peer, truth = PEERS[call]
    table = with_every_kind_of_limit(peer(*truth).rvs(150, random_state=2))
    result = regstudio.fit(table, f"between(low, high) ~ {call}")
    assert_is_the_maximum(result, lambda theta: log_likelihood(peer(*theta), table))
    content = result.to_dict()
    fitted = peer(*(p["estimate"] for p in content["parameters"]))
    found = [one["estimate"] for one in content["derived"][:5]]
    assert_allclose(found, fitted.ppf([0.1, 0.25, 0.5, 0.75, 0.9]), rtol=1e-9)


def test_a_censored_mixture_has_its_likelihood():
    y = np.random.default_rng(0).normal(np.resize([0, 0, 6], 150))
    table = pd.DataFrame({"t": np.minimum(y, 6.5), "seen": y < 6.5})
    content = regstudio.fit(table, "Surv(t, seen) ~ normal_mixture(2)").to_dict()
    *parts, weight = (p["estimate"] for p in content["parameters"])
    peer = stats.norm(parts[::2], parts[1::2])
    rows = np.where(table[["seen"]], peer.pdf(table[["t"]]), peer.sf(table[["t"]]))
    expected = np.log(rows @ [weight, 1 - weight]).sum()
    assert content["statistics"]["log_likelihood"] == pytest.approx(expected)
    assert_allclose(parts, [0, 1, 6, 1], atol=0.35)


def test_lifetimes_agree_with_scipys_fit_of_censored_data():
    table = lifetimes()
    data = stats.CensoredData.right_censored(table.t, table.seen == 0)
    shape, _, scale = stats.weibull_min.fit(data, floc=0)
    assert_allclose(estimates(table, "Surv(t, seen) ~ weibull()"), [shape, scale], rtol=1e-4)


@pytest.mark.parametrize("family", NOISES)
def test_a_censored_regression_is_at_its_maximum(family):
    peer, noise = NOISES[family]
    x = np.linspace(0, 2, 120)
    table = with_every_kind_of_limit(peer(1 + x, *noise).rvs(random_state=3)).assign(x=x)
    result = regstudio.fit(table, "between(low, high) ~ x", family=family)
    assert_is_the_maximum(result, lambda p: log_likelihood(peer(p[0] + p[1] * x, *p[2:]), table))
    flat = regstudio.fit(table, "between(low, high) ~ 1", family=family).to_dict()["statistics"]
    own = result.to_dict()["statistics"]
    assert own["lr_statistic"] == pytest.approx(
        2 * (own["log_likelihood"] - flat["log_likelihood"])
    )
    assert own["r_squared"] is None and own["censored_rows"] == (table.low != table.high).sum()


def test_a_decay_below_its_limit_needs_no_start():
    t = np.linspace(0, 10, 60)
    y = 20 * np.exp(-0.5 * t) * np.random.default_rng(4).lognormal(0, 0.2, 60)
    cells = pd.DataFrame({"t": t, "y": [one if one > 1 else "<1" for one in y]})
    limits = pd.DataFrame({"low": np.where(y > 1, y, np.nan), "high": np.maximum(y, 1)})
    result = regstudio.fit(cells, "y = a*exp(-k*t)", family="lognormal", censored=True)
    assert_is_the_maximum(
        result,
        lambda p: log_likelihood(stats.lognorm(p[2], scale=p[0] * np.exp(-p[1] * t)), limits),
    )
    a, k, sigma = estimates(cells, "y = a*exp(-k*t)", family="lognormal", censored=True)
    assert_allclose(estimates(cells, "log(y) ~ t", censored=True), [np.log(a), -k, sigma])
    assert_allclose(estimates(cells, "-log(y) ~ t", censored=True), [-np.log(a), k, sigma])
    with pytest.raises(InputError, match="neither rises nor falls"):
        regstudio.fit(cells, "(y - 5)^2 ~ t", censored=True)


def test_weights_count_lifetimes_and_divide_a_gaussians_variance():
    table = lifetimes(40).assign(n=np.resize([1, 2, 3], 40))
    repeated = table.loc[table.index.repeat(table.n)]
    counted = estimates(table, "Surv(t, seen) ~ x", family="weibull", weights="n")
    assert_allclose(counted, estimates(repeated, "Surv(t, seen) ~ x", family="weibull"))
    limits = pd.DataFrame({"low": table.t, "high": table.t.where(table.seen == 1)})
    assert_is_the_maximum(
        regstudio.fit(table, "Surv(t, seen) ~ x", weights="n"),
        lambda p: log_likelihood(stats.norm(p[0] + p[1] * table.x, p[2] / table.n**0.5), limits),
    )


@pytest.mark.parametrize(
    ("tail", "exact", "points"),
    [
        (normal_tails("u").below, mpmath.ncdf, [-3000, -40, 6]),
        (extreme_tails("u").below, lambda u: -mpmath.expm1(-mpmath.exp(u)), [-900, -20, 2]),
        (
            gamma_tails("2000", "u").above,
            lambda u: mpmath.gammainc(u, 2000, regularized=True),
            [3, 500],
        ),
        (
            gamma_tails("2", "u").below,
            lambda u: mpmath.gammainc(u, 0, 2, regularized=True),
            [0.1, 400],
        ),
        (gamma_tails("u", "3").above, lambda u: mpmath.gammainc(3, u, regularized=True), [2, 5000]),
        (
            t_tails("-60", "u").below,
            lambda u: mpmath.betainc(u / 2, 0.5, 0, u / (u + 3600), True) / 2,
            [2, 2000],
        ),
        ("log_beta_below(1/8, u, 3)", lambda u: mpmath.betainc(u, 3, 0, 0.125, True), [2, 900]),
    ],
)
def test_a_tail_and_its_derivatives_keep_their_digits_far_out(tail, exact, points):
    tree = substitute(parse(tail), {"u": Parameter("u")})
    slope = derivative(tree, "u")
    program = Program([tree, slope, derivative(slope, "u")])
    for u in points:
        with mpmath.workdps(40):
            expected = [*map(float, mpmath.diffs(lambda v: mpmath.log(exact(v)), mpmath.mpf(u), 2))]
        found = program({Parameter("u"): np.array([float(u)])})
        for one, value, digits in zip(found, expected, (12, 9, 3), strict=True):
            assert one[0] == pytest.approx(value, rel=10.0**-digits, abs=10.0 ** -(digits + 5))


@pytest.mark.parametrize("side", [1, -1])
def test_an_interval_far_in_either_tail_has_its_probability(side):
    table = {"low": [-1, 0, min(60 * side, 61 * side)], "high": [-1, 1, max(60 * side, 61 * side)]}
    result = regstudio.fit(table, "between(low, high) ~ normal()", fix={"mean": 0, "sd": 1})
    rest = stats.norm.logpdf(1) + np.log(stats.norm.cdf(1) - 0.5)
    expected = rest + stats.norm.logsf(60)
    assert result.to_dict()["statistics"]["log_likelihood"] == pytest.approx(expected, rel=1e-13)


def test_percentiles_by_level_have_the_delta_methods_intervals(notes):
    table = lifetimes()
    result = regstudio.fit(table, "Surv(t, seen) ~ g + x", family="weibull")
    content = result.to_dict()
    *slopes, shape = (p["estimate"] for p in content["parameters"])
    row = [1, 1, table.x.mean()]
    gumbel = np.log(-np.log(0.9))
    gradient = np.array([*row, -gumbel / shape**2])
    reach = stats.norm.ppf(0.975) * np.sqrt(gradient @ content["covariance"]["matrix"] @ gradient)
    expected = np.exp(np.dot(row, slopes) + gumbel / shape + np.array([0, -reach, reach]))
    (found,) = (one for one in content["derived"] if one["name"] == "p10[b]")
    assert_allclose([found[key] for key in ("estimate", "ci_low", "ci_high")], expected, rtol=1e-6)
    assert found["p_value"] is None and f"x = {row[2]:.4g}" in notes(result)["percentiles-at"]


@pytest.mark.parametrize("words", [(False, True), ("FALSE", "TRUE"), ("no", "Yes")])
def test_an_event_may_be_true_or_yes(words):
    table = lifetimes(30)
    spelled = table.assign(seen=[words[one] for one in table.seen])
    assert estimates(spelled, "Surv(t, seen) ~ x") == estimates(table, "Surv(t, seen) ~ x")


@pytest.mark.parametrize(("codes", "cause"), [((1, 2), "1 and 2"), (("alive", "dead"), "text")])
def test_another_coding_of_the_event_is_asked_about(codes, cause):
    table = lifetimes(30)
    coded = table.assign(seen=[codes[one] for one in table.seen])
    with pytest.raises(MendableError, match=f"seen holds {cause}") as caught:
        regstudio.fit(coded, "Surv(t, seen) ~ x")
    mended = caught.value.remedy.options["model"]
    assert estimates(coded, mended) == estimates(table, "Surv(t, seen) ~ x")


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("Surv(t, seen > 5) ~ x", {}, "Every row is censored"),
        ("Surv(t, 3*seen) ~ x", {}, "holds 3"),
        ("between(t, t - x) ~ x", {}, "low end above"),
        ("between(log(x - 1), t) ~ x", {}, "is undefined in rows"),
        ("Surv(t, seen) ~ x", {"family": "poisson"}, "counts or classes"),
        ("Surv(t, seen) ~ poisson()", {}, "counts or classes"),
        ("Surv(t, seen) ~ x", {"sigma": "x"}, "fix sigma at 1"),
        ("Surv(t, seen) ~ x", {"outliers": 0.01}, "censored row has none"),
        ("Surv(t, seen) ~ x", {"censored": True}, "plain response"),
        ("log_likelihood = -(t - m)^2", {"censored": True}, "takes no limits"),
    ],
)
def test_what_has_no_meaning_is_refused(model, options, cause):
    with pytest.raises(InputError, match=cause):
        regstudio.fit(lifetimes(30), model, **options)


def test_a_level_with_no_event_has_no_optimum(notes):
    table = lifetimes(40)
    table.loc[table.g == "b", "seen"] = 0
    result = regstudio.fit(table, "Surv(t, seen) ~ g + x", family="weibull")
    assert result.to_dict()["status"] == "no-optimum"
    assert notes(result)["separation"].startswith("g predicts")
    by_group = regstudio.fit(table, "Surv(t, seen) ~ weibull()", by="g")
    assert "b: Not fitted. Every row is censored" in notes(by_group)["group-failed"]


def test_intervals_that_one_line_passes_through_have_no_optimum():
    x = np.arange(10.0)
    result = regstudio.fit({"x": x, "low": x - 1, "high": x + 2}, "between(low, high) ~ x")
    assert result.to_dict()["status"] == "no-optimum"


def test_a_group_is_refitted_when_a_cell_becomes_a_limit():
    def table(cell):
        y = [1.0, cell, 4.0, 2.5, "<2", 3.0, 5.0, 4.5]
        return from_frame(pd.DataFrame({"y": y, "g": list("aaaabbbb")}))

    spec = FitSpec("y ~ 1", by="g", censored=True)
    earlier = analyze(table(3.0), spec)
    again = analyze(table("<3"), spec, earlier=earlier)
    assert again.parameters[0].estimate < earlier.parameters[0].estimate - 0.1


def test_the_kaplan_meier_estimate_is_scipys():
    table = lifetimes().round()
    high = np.where(table.seen, table.t, np.inf)
    masses = masses_of(table.t.to_numpy(), high, np.ones(len(table)))
    peer = stats.ecdf(stats.CensoredData.right_censored(table.t, table.seen == 0))
    seen = np.isfinite(masses.high)
    assert_allclose(masses.through[seen], peer.cdf.evaluate(masses.low[seen]))
    mirrored = masses_of(-high, -table.t.to_numpy(), np.ones(len(table)))
    assert_allclose(mirrored.shares, masses.shares[::-1])


def test_turnbulls_estimate_maximizes_the_likelihood():
    low = np.array([-np.inf, 1, 2, 2, 3.5, 4, 5, 0])
    high = np.array([2, 3, 2, 5, 3.5, np.inf, 6, 4])
    grid = np.arange(-1, 8, 0.25)
    holds = np.where(
        low == high, grid[:, None] == low, (low < grid[:, None]) & (grid[:, None] <= high)
    )
    best = optimize.minimize(
        lambda p: 8 * p.sum() - np.log(p @ holds).sum(),
        np.full(len(grid), 0.1),
        bounds=[(1e-12, 1)] * len(grid),
        tol=1e-13,
    )
    masses = masses_of(low, high, np.ones(8))
    assert_allclose(masses.through, [best.x[grid <= end].sum() for end in masses.high], atol=1e-4)


def test_ends_that_differ_by_rounding_are_an_exact_value():
    y = np.array([0.3, 1.7, 2.2, 0.9, 3.1])
    table = {"low": y, "high": np.nextafter(y, [9, 0, 9, 0, 9])}
    result = regstudio.fit(table, "between(low, high) ~ normal()")
    assert result.parameters.estimate.tolist() == pytest.approx([y.mean(), y.std()])


def test_an_event_of_the_texts_0_and_1_and_a_misspelled_distribution():
    table = {"t": [3.0, 5, 8, 13], "seen": ["1", "0", "1", "1"]}
    result = regstudio.fit(table, "Surv(t, seen) ~ exponential()")
    assert result.parameters.estimate["rate"] == pytest.approx(3 / 29)
    with pytest.raises(InputError, match=r"Did you mean weibull\(\)"):
        regstudio.fit(table, "Surv(t, seen) ~ weibul()")
