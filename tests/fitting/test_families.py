"""Binomial, Poisson and Student-t fits, against statsmodels and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_hess3

import regstudio
from regstudio.optimizers.registry import OPTIMIZERS

LINKS = sm.families.links
GLMS = {
    "logit": ("hit", {"family": "binomial"}, sm.families.Binomial()),
    "probit": (
        "hit",
        {"family": "binomial", "link": "probit"},
        sm.families.Binomial(LINKS.Probit()),
    ),
    "poisson": ("n", {"family": "poisson"}, sm.families.Poisson()),
}


def simulated(seed=0, count=120):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.uniform(0, 4, count), "z": random.normal(50, 5, count)})
    frame["g"], frame["w"] = random.choice(["a", "b"], count), random.integers(1, 4, count)
    score = -1 + 0.7 * frame.x + 0.05 * (frame.z - 50) + 0.5 * (frame.g == "b")
    frame["hit"] = random.binomial(1, special.expit(score))
    frame["n"] = random.poisson(np.exp(score))
    frame["y"] = 3 * score + random.standard_t(3, count)
    return frame


@pytest.fixture
def data():
    return simulated()


def glm(formula, frame, family, **options):
    model = smf.glm(formula, frame, family=family, freq_weights=options.pop("weights", None))
    return model.fit(method="newton", tol=1e-13, **options)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", GLMS)
def test_everything_agrees_with_statsmodels(kind, seed, field):
    (response, options, family), frame = GLMS[kind], simulated(seed)
    formula, weighted = f"{response} ~ g + x + z", seed % 2
    result = regstudio.fit(frame, formula, weights="w" if weighted else None, **options)
    oracle = glm(formula, frame, family, weights=frame.w if weighted else None)
    assert_allclose(field(result, "estimate"), oracle.params, rtol=1e-8)
    assert_allclose(field(result, "std_error"), oracle.bse, rtol=1e-7)
    assert_allclose(field(result, "p_value"), oracle.pvalues, rtol=1e-6)
    ratio = oracle.null_deviance - oracle.deviance
    expected = {"log_likelihood": oracle.llf, "aic": oracle.aic, "deviance": oracle.deviance}
    expected |= {"lr_statistic": ratio, "lr_p_value": stats.chi2.sf(ratio, 3)}
    statistics = result.to_dict()["statistics"]
    assert {key: statistics[key] for key in expected} == pytest.approx(expected)
    bands = oracle.get_prediction(frame[:5]).summary_frame()
    assert_allclose(
        result.predict(frame[:5]).iloc[:, :3],
        bands[["mean", "mean_ci_lower", "mean_ci_upper"]],
        1e-6,
    )


def test_odds_ratios_and_the_area_under_the_roc_curve(data):
    result = regstudio.fit(data.assign(x=data.x.round()), "hit ~ x", family="binomial").to_dict()
    oracle = glm("hit ~ x", data.assign(x=data.x.round()), sm.families.Binomial())
    (ratio,) = result["derived"]
    assert ratio["name"] == "odds_ratio[x]"
    expected = np.exp([oracle.params.x, *oracle.conf_int().loc["x"]])
    assert_allclose([ratio[key] for key in ("estimate", "ci_low", "ci_high")], expected)
    events, others = (data.x.round()[data.hit == value] for value in (1, 0))
    pairs = stats.mannwhitneyu(events, others).statistic / len(events) / len(others)
    assert result["statistics"]["auc"] == pytest.approx(pairs)


def test_the_mse_has_sandwich_errors_and_no_likelihood(data, field):
    result = regstudio.fit(data, "hit ~ x", family="binomial", loss="mse")
    design = np.column_stack([np.ones(120), data.x])
    oracle = optimize.least_squares(
        lambda b: special.expit(design @ b) - data.hit,
        [0, 0],
        xtol=1e-14,
        ftol=1e-14,
        jac="3-point",
    )
    bread, scores = np.linalg.inv(oracle.jac.T @ oracle.jac), oracle.jac * oracle.fun[:, None]
    errors = np.sqrt(np.diag(bread @ scores.T @ scores @ bread))
    assert_allclose(field(result, "estimate"), oracle.x, rtol=1e-6)
    assert_allclose(field(result, "std_error"), errors, rtol=1e-6)
    assert_allclose(field(result, "p_value"), 2 * stats.norm.sf(np.abs(oracle.x / errors)), 1e-4)
    content = result.to_dict()
    assert (content["loss"], content["std_errors"], content["event"]) == ("mse", "hc0", "1")
    assert (content["statistics"]["log_likelihood"], content["statistics"]["aic"]) == (None, None)


def test_a_line_as_a_probability_says_where_it_leaves_0_to_1(field, notes):
    data = {"x": [1, 2, 3, 4, 5, 6, 20], "hit": [0, 0, 1, 0, 1, 1, 1]}
    result = regstudio.fit(data, "hit ~ x", family="binomial", link="identity", loss="mse")
    oracle = smf.ols("hit ~ x", data).fit(cov_type="HC0")
    assert_allclose(field(result, "std_error"), oracle.bse)
    assert "row 7" in notes(result)["impossible-probability"]


@pytest.mark.parametrize("method", [name for name in OPTIMIZERS if name != "ols"])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("hit ~ x + z", {"family": "binomial"}),
        ("hit ~ x", {"family": "binomial", "loss": "mse"}),
        ("n = a*exp(k*x)", {"family": "poisson"}),
        ("y ~ x", {"family": "student-t"}),
        ("z ~ weibull()", {}),
    ],
)
def test_every_optimizer_climbs_to_the_same_answer(data, fitted, method, model, options):
    fit, best = fitted(data, model, method=method, **options), fitted(data, model, **options)
    assert fit.converged
    assert_allclose(fit.path[-1], best.path[-1], rtol=1e-5)
    assert fit.loss.distance(fit.loss.start) > 2


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("y ~ x + g", {"family": "student-t", "weights": "w"}),
        ("n = a + b^x", {"family": "poisson", "link": "log"}),
        ("hit ~ x", {"family": "binomial", "link": "probit", "loss": "mse"}),
        ("y ~ normal_mixture(2)", {"weights": "w"}),
    ],
)
def test_derivatives_match_numerical_ones(data, fitted, model, options):
    loss = fitted(data, model, method="gd", max_steps=1, **options).loss
    moves = np.eye(len(loss.start)) * 1e-6
    for exact, function in ((loss.gradient, loss.value), (loss.hessian, loss.gradient)):
        changes = [function(loss.start + m) - function(loss.start - m) for m in moves]
        assert_allclose(exact(loss.start), np.divide(changes, 2e-6), rtol=1e-5, atol=1e-7)


def test_student_t_noise_reaches_scipys_maximum_with_its_errors(data, field):
    def loss(p):
        return -stats.t.logpdf(data.y, p[3], p[0] + p[1] * data.x, p[2] / np.sqrt(data.w)).sum()

    result = regstudio.fit(data, "y ~ x", family="student-t", weights="w")
    theta = np.array(field(result, "estimate"))
    assert field(result, "name") == ["Intercept", "x", "sigma", "df"]
    assert result.to_dict()["statistics"]["aic"] == pytest.approx(2 * loss(theta) + 8)
    assert loss(theta) <= optimize.minimize(loss, [0, 1, 1, 5], method="Nelder-Mead").fun + 1e-9
    errors = np.sqrt(np.diag(np.linalg.inv(approx_hess3(theta, loss))))
    assert_allclose(field(result, "std_error"), errors, rtol=1e-4)


def test_student_t_noise_shrugs_off_outliers_in_a_curve(field):
    t = np.linspace(0, 1e-3, 40)
    y = 5 * np.exp(-4000 * t) + np.sin(1e6 * t) / 50 + 9 * np.isin(np.arange(40), [5, 30, 31])
    result = regstudio.fit({"t": t, "y": y}, "y = a*exp(-k*t)", family="student-t", fix={"df": 3})
    assert field(result, "estimate")[:2] == pytest.approx([5, 4000], rel=0.01)


def test_light_tails_take_df_to_its_limit(line, field, notes):
    result = regstudio.fit(line, "y ~ x", family="student-t")
    assert "no heavier" in notes(result)["at-bound"]
    gaussian = regstudio.fit(line, "y ~ x", method="mle")
    assert_allclose(field(result, "std_error")[:3], field(gaussian, "std_error"), rtol=1e-4)


@pytest.mark.parametrize(
    ("model", "options", "terms"),
    [
        ("hit = a + b*x", {"family": "binomial", "link": "logit"}, "hit ~ x"),
        ("hit = 1/(1 + exp(-a - b*x))", {"family": "binomial"}, "hit ~ x"),
        ("hit = expit(a + b*x)", {"family": "binomial", "loss": "mse"}, "hit ~ x"),
        ("n = exp(a + b*x)", {"family": "poisson"}, "n ~ x"),
    ],
)
def test_an_equation_gives_what_its_terms_do(data, field, model, options, terms):
    typed, plain = (regstudio.fit(data, text, **options) for text in (model, terms))
    for name in ("estimate", "std_error"):
        assert_allclose(field(typed, name), field(plain, name), rtol=1e-6)


def test_a_gaussian_log_link_is_least_squares_of_an_exponential(data, field):
    linked, typed = (
        regstudio.fit(data, "n ~ x", link="log"),
        regstudio.fit(data, "n = exp(a + b*x)"),
    )
    assert_allclose(field(linked, "std_error"), field(typed, "std_error"), rtol=1e-6)


@pytest.mark.parametrize(("shift", "unit"), [(1.7e9, 30), (0, 1e-12), (2000, 3)])
def test_the_units_of_x_do_not_matter(data, field, shift, unit):
    model, moved = "hit ~ poly(x, 2)" if shift < 1e6 else "hit ~ x", data.x * unit + shift
    plain, far = (regstudio.fit(f, model, family="binomial") for f in (data, data.assign(x=moved)))
    assert field(far, "statistic")[-1] == pytest.approx(field(plain, "statistic")[-1], rel=1e-6)


def test_likelihoods_hold_far_into_the_tails(data, field):
    frame = pd.concat([data, data[:2].assign(x=[-1e6, 1e6], hit=[0, 1])])
    for link in ("logit", "probit"):
        near, far = (
            regstudio.fit(f, "hit ~ x", family="binomial", link=link) for f in (data, frame)
        )
        assert_allclose(field(far, "estimate"), field(near, "estimate"), rtol=1e-7)
    counts = np.random.default_rng(0).poisson(1e10 * np.exp(data.x / 9))
    result = regstudio.fit(data.assign(n=counts), "n ~ x", family="poisson")
    assert abs(field(result, "estimate")[1] - 1 / 9) < 3 * field(result, "std_error")[1]


def test_a_redundant_column_is_named_and_the_rest_is_fitted(data, field, notes):
    result = regstudio.fit(data.assign(u=2 * data.x), "hit ~ x + u + z", family="binomial")
    oracle = glm("hit ~ x + z", data, sm.families.Binomial())
    assert "u = 2*x" in notes(result)["collinear"]
    assert field(result, "estimate")[2] is None
    assert_allclose(np.delete(field(result, "std_error"), 2).astype(float), oracle.bse)


def test_profile_and_bootstrap_intervals(data, field):
    options = {"family": "binomial", "level": 0.9}
    profile = regstudio.fit(data, "hit ~ x", intervals="profile", **options)
    best = glm("hit ~ x", data, sm.families.Binomial()).deviance
    for end in ("ci_low", "ci_high"):
        slope = field(profile, end)[1]
        held = smf.glm("hit ~ 1", data, family=sm.families.Binomial(), offset=slope * data.x).fit()
        assert held.deviance - best == pytest.approx(stats.chi2.ppf(0.9, 1))
        assert profile.to_dict()["derived"][0][end] == pytest.approx(np.exp(slope))
    drawn = regstudio.fit(data, "hit ~ x", intervals="bootstrap", **options)
    gaps = np.subtract(field(drawn, "ci_high"), field(profile, "ci_high"))
    assert 0 < np.abs(gaps / field(profile, "std_error")).max() < 0.7


def test_overdispersion_is_noted_and_robust_errors_mend_it(data, field, notes):
    assert "overdispersion" not in notes(regstudio.fit(data, "n ~ x + z + g", family="poisson"))
    data["n"] *= 3
    oracle = glm("n ~ x", data, sm.families.Poisson(), cov_type="HC0")
    note = notes(regstudio.fit(data, "n ~ x", family="poisson"))["overdispersion"]
    assert f"{oracle.pearson_chi2 / 118:.2g} times" in note
    robust = regstudio.fit(data, "n ~ x", family="poisson", covariance="hc1")
    assert_allclose(field(robust, "std_error"), oracle.bse * np.sqrt(120 / 118))


@pytest.mark.parametrize(
    ("labels", "event", "named"),
    [([False, True], None, "1"), ([1, 2], 1, "1"), (["dead", "Alive"], "alive", "Alive")],
)
def test_any_two_labels_and_the_event(data, field, labels, event, named):
    frame = data.assign(hit=np.take(labels, data.hit))
    result = regstudio.fit(frame, "hit ~ x", family="binomial", event=event)
    sign = -1 if event == 1 else 1
    assert result.to_dict()["event"] == named
    assert f"logit P(hit = {named})" in repr(result)
    expected = glm("hit ~ x", data, sm.families.Binomial()).params
    assert_allclose(field(result, "estimate"), sign * expected)


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (list("ababcab"), {"family": "binomial"}, r"y must have two.*c, is in row 5"),
        ([1] * 7, {"family": "binomial"}, "y is 1 in every row"),
        (list("abababa"), {"family": "binomial", "event": "c"}, "No row used has c for y"),
        ([1, 2, -1, 0, 3, 1, 2], {"family": "poisson"}, "y is -1 in row 3"),
        ([1, 2.5, 1, 0, 3, 1, 2], {"family": "poisson"}, "y is 2.5 in row 2"),
        ([0] * 7, {"family": "poisson"}, "y is constant"),
        (range(7), {"family": "poisson", "link": "logit"}, "log or identity"),
        (range(7), {"event": "1"}, "family binomial"),
        (range(7), {"family": "student-t", "start": {"df": -1}}, "df must be positive"),
        (range(7), {"family": "poisson", "sigma": 1}, "Gaussian"),
    ],
)
def test_bad_input_names_its_cause(y, options, cause):
    with pytest.raises(regstudio.InputError, match=cause):
        regstudio.fit({"x": range(7), "y": y}, "y ~ x", **options)
