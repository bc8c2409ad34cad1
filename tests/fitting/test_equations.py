"""Fits of equations, against scipy's `curve_fit` and against the definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import regstudio
from regstudio.fitting.request.checks import LOSSES
from regstudio.optimizers.registry import OPTIMIZERS

DECAY = "y = a*exp(-k*t) + c"
ITERATIVE = [name for name, optimizer in OPTIMIZERS.items() if optimizer.iterative]
TIGHT = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15}


def decay(t, a, k, c):
    return a * np.exp(-k * t) + c


@pytest.fixture
def data():
    t = np.linspace(0, 10, 25)
    noise = np.random.default_rng(1).normal(0, 0.2, 25)
    return pd.DataFrame({"t": t, "y": decay(t, 5, 0.6, 2) + noise, "s": 0.1 + t / 50})


@pytest.fixture
def oracle(data):
    return optimize.curve_fit(decay, data.t, data.y, [5, 0.6, 2], **TIGHT)


def least_rss(data, held):
    """With some of a, k and c held, by their places."""

    def residuals(theta):
        return decay(data.t, *(held.get(n, value) for n, value in enumerate(theta))) - data.y

    return 2 * optimize.least_squares(residuals, [5, 0.6, 2], **TIGHT).cost


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("method", ITERATIVE)
def test_every_optimizer_arrives_from_a_start_that_is_visibly_off(
    data, oracle, fitted, method, loss
):
    fit = fitted(data, DECAY, method=method, loss=loss)
    assert fit.converged
    assert_allclose(fit.path[-1, :3], oracle[0], rtol=1e-6)
    assert fit.objective.value(fit.loss.start) > 3 * fit.least_rss


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize(
    ("options", "held"),
    [({"bounds": {"k": (0, 0.4), "a": (0, None)}}, {1: 0.4}), ({"fix": {"c": 1.5}}, {2: 1.5})],
)
def test_every_optimizer_honors_bounds_and_fixed_values(data, fitted, method, options, held):
    fit, ((place, value),) = fitted(data, DECAY, method=method, **options), held.items()
    assert fit.converged
    assert fit.path[-1, place] == value >= fit.path[:, place].max()
    assert fit.least_rss == pytest.approx(least_rss(data, held), rel=1e-9)
    assert place not in fit.linearization.estimable


@pytest.mark.parametrize("method", ITERATIVE)
def test_every_optimizer_steps_back_from_where_the_model_is_undefined(fitted, method):
    x = np.linspace(1, 6, 20)
    data = {"x": x, "y": 2 * np.log(x - 0.7) + np.sin(9 * x) / 50}
    fit = fitted(data, "y = a*log(x - b)", method=method, start={"a": 1, "b": -1})
    assert fit.converged
    assert np.isfinite(fit.trace.losses).all()
    assert_allclose(fit.path[-1], [2, 0.7], rtol=0.01)


@pytest.mark.parametrize(
    ("options", "peer"),
    [({}, {}), ({"weights": "1/s^2"}, {}), ({"sigma": "s"}, {"absolute_sigma": True})],
)
def test_estimates_and_errors_agree_with_curve_fit(data, field, options, peer):
    sigma = data.s if options else None
    theta, covariance = optimize.curve_fit(decay, data.t, data.y, [5, 1, 2], sigma, **peer, **TIGHT)
    result = regstudio.fit(data, DECAY, **options)
    assert_allclose(field(result, "estimate"), theta, rtol=1e-7)
    assert_allclose(result.to_dict()["covariance"]["matrix"], covariance, rtol=1e-5)


def test_the_likelihood_uses_the_observed_information(data, field):
    from statsmodels.tools.numdiff import approx_hess3

    result = regstudio.fit(data, DECAY, method="mle")
    hessian = approx_hess3(
        np.array(field(result, "estimate")),
        lambda p: -stats.norm.logpdf(data.y, decay(data.t, *p[:3]), p[3]).sum(),
    )
    assert_allclose(field(result, "std_error"), np.diag(np.linalg.inv(hessian)) ** 0.5, rtol=1e-5)


def test_bands_and_derived_quantities_follow_the_delta_method(data, oracle):
    (a, k, _), covariance = oracle
    result = regstudio.fit(data, DECAY, derive={"half": "log(2)/k"})
    (half,) = result.to_dict()["derived"]
    assert half["estimate"] == pytest.approx(np.log(2) / k)
    assert half["std_error"] == pytest.approx(np.log(2) / k**2 * covariance[1, 1] ** 0.5, rel=1e-5)
    slopes = np.array([np.exp(-3 * k), -3 * a * np.exp(-3 * k), 1])
    reach = stats.t.ppf(0.975, 22) * np.sqrt(slopes @ covariance @ slopes)
    band = result.predict({"t": [3]})
    assert band.ci_high[0] - band.fit[0] == pytest.approx(reach, rel=1e-5)


def test_a_profile_interval_ends_where_the_f_test_just_rejects(data, field):
    result, least = regstudio.fit(data, DECAY, intervals="profile"), least_rss(data, {})
    for end in ("ci_low", "ci_high"):
        for place, value in enumerate(field(result, end)):
            rise = (least_rss(data, {place: value}) - least) / (least / 22)
            assert rise == pytest.approx(stats.f.ppf(0.95, 1, 22), rel=1e-6)


def test_a_profile_that_never_rises_enough_has_no_end(field):
    x = np.arange(1.0, 9)
    data = {"x": x, "y": 9 * x / (60 + x) + np.resize([0.04, -0.04], 8)}
    result = regstudio.fit(data, "y = michaelis_menten(x)", intervals="profile")
    assert field(result, "ci_high") == [None, None]
    assert min(field(result, "ci_low")) > 0


def test_the_bootstrap_is_seeded_and_near_wald_for_a_nearly_linear_fit(data, field):
    wald = regstudio.fit(data, DECAY)
    one, other = (regstudio.fit(data, DECAY, intervals="bootstrap") for _ in range(2))
    assert one.to_dict() == other.to_dict()
    for end in ("ci_low", "ci_high"):
        gaps = np.subtract(field(one, end), field(wald, end)) / field(wald, "std_error")
        assert 0 < np.abs(gaps).max() < 0.5


@pytest.mark.parametrize("power", [1, 2])
def test_relative_weights_agree_with_the_curve_that_they_give(data, field, power):
    theta = field(regstudio.fit(data, DECAY, weights=f"1/fitted()^{power}"), "estimate")
    sigma = decay(data.t, *theta) ** (power / 2)
    assert_allclose(optimize.curve_fit(decay, data.t, data.y, theta, sigma, **TIGHT)[0], theta)


def test_ec50_has_a_positive_interval_and_a_zero_dose_is_fitted():
    dose = np.array([0, 0, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4])
    data = {"dose": dose, "y": [4, -5, 12, 9, 62, 71, 109, 95]}
    result = regstudio.fit(data, "y = dose_response(dose)").to_dict()
    (ec50,) = (p for p in result["parameters"] if p["name"] == "ec50")
    assert result["n"] == 8
    assert ec50["estimate"] - 2.77 * ec50["std_error"] < 0 < ec50["ci_low"]
    assert ec50["ci_low"] * ec50["ci_high"] == pytest.approx(ec50["estimate"] ** 2, 1e-9, 0)


def test_parameters_that_cannot_be_told_apart_get_no_errors(data, field, notes):
    result = regstudio.fit(data, "y = a*b*t + c", derive={"slope": "a*b"})
    line = regstudio.fit(data, "y ~ t")
    assert "a and b" in notes(result)["not-identifiable"]
    assert field(result, "std_error") == [None, None, pytest.approx(field(line, "std_error")[0])]
    assert result.to_dict()["derived"][0]["std_error"] == pytest.approx(field(line, "std_error")[1])


def test_an_active_bound_is_named(data, field, notes):
    result = regstudio.fit(data, DECAY, bounds={"c": (2.5, None)})
    assert "c ended at its bound of 2.5" in notes(result)["at-bound"]
    assert field(result, "std_error")[2] is None


@pytest.mark.parametrize(
    ("model", "start", "cause"),
    [(DECAY, {"a": 1, "k": 1e5, "c": 0}, "of k"), ("y = a*b*t", {"a": 0, "b": 0}, "a and b")],
)
def test_a_flat_start_is_named_and_is_not_converged(data, field, notes, model, start, cause):
    result = regstudio.fit(data, model, start=start)
    assert cause in notes(result)["stalled"]
    assert set(field(result, "std_error")) == {None}


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("y = a*expp(t)", {}, "Did you mean exp"),
        ("y = a*T", {}, "t for T"),
        ("y = t*s", {}, "no parameter"),
        ("y = a*__import__(t)", {}, "no function"),
        ("y = " + "(" * 500 + "a*t" + ")" * 500, {}, "deep"),
        ("y = " + "a*t + " * 20_000, {}, "characters"),
        (DECAY, {"start": {"t": 1}}, "a column, not a parameter"),
        (DECAY, {"fix": {"k": 5}, "bounds": {"k": (0, 1)}}, "outside its bounds"),
        (DECAY, {"bounds": {"k": (1, 0)}}, "in that order"),
        (DECAY, {"derive": {"half": "1/kk"}}, "Did you mean k"),
        ("y = a*log(t - b)", {"start": {"a": 1, "b": 0.5}}, "rows 1 and 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(data, model, options, cause):
    with pytest.raises(regstudio.InputError, match=cause):
        regstudio.fit(data, model, **options)


def test_large_residuals_are_polished_in_a_few_steps():
    # Each Gauss-Newton step only halves the error here (Dennis and Schnabel, 1983).
    t = np.array([1.0, 2.0, 3.0])
    y = np.array([2.0, 4.0, -1.0])
    best = optimize.brentq(lambda b: (np.exp(b * t) - y) @ (t * np.exp(b * t)), 0, 1, xtol=1e-15)
    result = regstudio.fit({"t": t, "y": y}, "y = exp(b*t)", start={"b": 1}).to_dict()
    assert result["parameters"][0]["estimate"] == pytest.approx(best, abs=1e-10)
    assert result["steps"] < 22
