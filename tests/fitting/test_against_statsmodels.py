"""Random designs, with statsmodels as the oracle."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.outliers_influence import variance_inflation_factor

import regstudio
from regstudio.fitting.inference.influence import cooks_given, standardized
from regstudio.fitting.linear.precise import PreciseBasis

MODELS = ["x", "x + z", "x + g", "x*g", "g*h", "x*z + h", "0 + g + x", "x:g", "x*g*h", "0 + x + z"]


def random_frame(seed, rows=None):
    random = np.random.default_rng(seed)
    rows = rows or random.integers(80, 200)
    frame = pd.DataFrame({"x": random.normal(3, 2, rows), "z": random.gamma(2, 10, rows)})
    frame["g"], frame["h"] = random.choice([*"abc"], rows), random.choice(["no", "yes"], rows)
    frame["w"] = random.uniform(0.2, 5, rows)
    frame["y"] = 1 + frame.x * (frame.g == "b") + 0.05 * frame.z + random.normal(0, 2, rows)
    for column in ("x", "y", "g"):
        frame.loc[random.choice(rows, 3), column] = None
    return frame


def by_name(values):
    """Keyed so that `g[T.b]:x` and `x:g[b]` agree."""
    return {frozenset(name.replace("[T.", "[").split(":")): v for name, v in dict(values).items()}


def ours(result, key):
    return by_name({p["name"]: p[key] for p in result.to_dict()["parameters"]})


@pytest.mark.parametrize("seed", range(60))
def test_estimates_errors_tests_and_intervals(seed):
    frame, model = random_frame(seed), f"y ~ {MODELS[seed % 10]}"
    weighted, kind = seed // 10 % 2, ["classical", "hc1", "hc3"][seed // 20]
    level = [0.95, 0.8, 0.999][seed % 3]
    result = regstudio.fit(
        frame, model, weights="w" if weighted else None, covariance=kind, level=level
    )
    oracle = smf.wls(model, frame, weights=frame.w if weighted else 1.0).fit(
        cov_type=kind.upper().replace("CLASSICAL", "nonrobust"), use_t=True
    )
    low, high = oracle.conf_int(1 - level).T.to_numpy()
    expected = {
        "estimate": oracle.params,
        "std_error": oracle.bse,
        "p_value": oracle.pvalues,
        "ci_low": zip(oracle.params.index, low, strict=True),
        "ci_high": zip(oracle.params.index, high, strict=True),
    }
    for key, values in expected.items():
        assert ours(result, key) == pytest.approx(by_name(values), rel=1e-8, abs=0), key
    statistics = result.to_dict()["statistics"]
    assert result.to_dict()["n"] == oracle.nobs
    assert statistics["log_likelihood"] == pytest.approx(oracle.llf)
    assert statistics["aic"] == pytest.approx(oracle.aic + 2)  # R counts σ; statsmodels does not
    assert statistics["bic"] == pytest.approx(oracle.bic + np.log(oracle.nobs))
    if "0 + g" not in model:  # statsmodels centers R² when dummies add up to one; R does not
        assert statistics["r_squared"] == pytest.approx(oracle.rsquared)
        assert statistics["adjusted_r_squared"] == pytest.approx(oracle.rsquared_adj)
        assert statistics["f_statistic"] == pytest.approx(oracle.fvalue)
        assert statistics["f_p_value"] == pytest.approx(oracle.f_pvalue, rel=1e-6, abs=0)


@pytest.mark.parametrize("right", ["x + g", "x*g", "g*h + z", "x*g*h"])
@pytest.mark.parametrize("robust", [None, "hc3"])
def test_type_two_tests(right, robust):
    frame = random_frame(3)
    result = regstudio.fit(frame, f"y ~ {right}", covariance=robust or "auto")
    with warnings.catch_warnings(action="ignore"):
        oracle = anova_lm(smf.ols(f"y ~ {right}", frame).fit(), typ=2, robust=robust)[:-1]
    for key, column in {"f_statistic": "F", "p_value": "PR(>F)", "df": "df"}.items():
        tests = by_name({test["term"]: test[key] for test in result.to_dict()["terms"]})
        assert tests == pytest.approx(by_name(oracle[column]), rel=1e-7)


def test_covariance_inflation_and_influence(study, fitted):
    result = regstudio.fit(study, "y ~ x + z + w").to_dict()
    oracle = smf.ols("y ~ x + z + w", study).fit()
    assert_allclose(result["covariance"]["matrix"], oracle.cov_params())
    correlation = oracle.cov_params() / np.outer(oracle.bse, oracle.bse)
    assert_allclose(result["covariance"]["correlation"], correlation)
    inflation = [variance_inflation_factor(oracle.model.exog, column) for column in (1, 2, 3)]
    assert_allclose(list(result["variance_inflation"].values())[1:], inflation)
    assert result["statistics"]["aicc"] == pytest.approx(oracle.aic + 2 + 2 * 5 * 6 / (60 - 6))
    fit, influence = fitted(study, "y ~ x + z + w"), oracle.get_influence()
    assert_allclose(fit.leverages, influence.hat_matrix_diag)
    scores = standardized(fit, fit.residuals, fit.leverages)
    assert_allclose(scores, influence.resid_studentized_internal)
    assert_allclose(cooks_given(fit, scores, fit.leverages), influence.cooks_distance[0])


def test_known_sigmas_are_not_rescaled(study, field):
    result = regstudio.fit(study, "y ~ x + z", sigma="w")
    oracle = smf.wls("y ~ x + z", study, weights=study.w**-2).fit(cov_type="fixed scale")
    assert_allclose(field(result, "std_error"), oracle.bse)
    assert_allclose(field(result, "ci_low"), oracle.conf_int()[0])
    statistics = result.to_dict()["statistics"]
    assert statistics["chi_squared"] == pytest.approx(oracle.ssr)
    assert statistics["reduced_chi_squared"] == pytest.approx(oracle.ssr / 57)
    assert statistics["chi_squared_p_value"] == pytest.approx(
        stats.chi2.sf(oracle.ssr, 57), 1e-9, 0
    )
    log_likelihood = stats.norm.logpdf(oracle.resid, scale=study.w).sum()
    assert statistics["aic"] == pytest.approx(-2 * log_likelihood + 6)


@pytest.mark.parametrize("weights", [None, "w"])
def test_prediction(study, weights):
    new = pd.DataFrame({"x": [2.0, 15], "g": ["c", "a"], "w": [0.5, 4]}, index=[7, 3])
    result = regstudio.fit(study, "y ~ x*g", weights=weights, level=0.9).predict(new)
    oracle = smf.wls("y ~ x*g", study, weights=study.w if weights else 1.0).fit()
    frame = oracle.get_prediction(new, weights=new.w.to_numpy() if weights else 1).summary_frame(
        0.1
    )
    assert_allclose(result, frame.drop(columns="mean_se"))
    assert list(result.index) == [7, 3]


@pytest.mark.parametrize(
    ("right", "precise"),
    [("x + z + g", False), ("poly(z, 4) + x", False), ("z + x + I(z + x^2/500)", True)],
    ids=["quick", "two rounds", "precise"],
)
def test_many_blocks_of_rows(right, precise, fitted):
    frame = random_frame(5, rows=20_000)
    fit = fitted(frame, f"y ~ {right}", weights="w", covariance="hc3")
    spelled = right.replace("poly(z, 4)", "z + I(z**2) + I(z**3) + I(z**4)").replace("^", "**")
    oracle = smf.wls(f"y ~ {spelled}", frame, weights=frame.w).fit(method="qr", cov_type="HC3")
    assert isinstance(fit.closed_form.basis, PreciseBasis) == precise
    assert_allclose(sorted(fit.path[-1]), sorted(oracle.params), rtol=1e-7)
    assert_allclose(sorted(fit.uncertainty.std_errors), sorted(oracle.bse), rtol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_shifting_scaling_and_reordering_change_only_what_they_should(seed, field):
    random = np.random.default_rng(seed)
    frame = random_frame(seed).round({"x": 0}).assign(y=lambda f: np.round(f.y * 64) / 64)
    unit, gain = 10.0 ** random.uniform(-30, 30, 2)
    changed = frame.assign(x=frame.x + 2.0**40, z=frame.z * unit, y=(frame.y + 2.0**30) * 2.0**-70)
    changed = changed.assign(w=frame.w * gain).sample(frac=1, random_state=seed)
    before, after = (regstudio.fit(f, "y ~ x + z + g", weights="w") for f in (frame, changed))
    factors = np.array([1, 1 / unit, 1, 1]) * 2.0**-70
    for key in ("estimate", "std_error"):
        assert_allclose(field(after, key)[1:], field(before, key)[1:] * factors, rtol=1e-11)
    for key in ("r_squared", "f_statistic"):
        old, new = (result.to_dict()["statistics"][key] for result in (before, after))
        assert new == pytest.approx(old, rel=1e-11)
