"""Intervals of derived quantities, and tests under fixes and bounds, against refits by peers."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats

import regstudio
from regstudio.data.frames import from_frame
from regstudio.export.sheets import parameter_sheet
from regstudio.fitting.analysis import analyze
from regstudio.fitting.inference import bootstrap
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.curves.registry import CURVES


def ends(result, name):
    content = result.to_dict()
    one = next(one for one in content["parameters"] + content["derived"] if one["name"] == name)
    return one["ci_low"], one["ci_high"]


def decay(noise, end=4.0):
    t = np.linspace(0, end, 10)
    return {"t": t, "y": 2 + 8 * np.exp(-0.5 * t) + np.random.default_rng(3).normal(0, noise, 10)}


@pytest.mark.parametrize("options", [{}, {"method": "mle"}, {"family": "gamma"}, {"sigma": "0.3"}])
def test_a_derived_profile_is_that_of_the_model_written_in_it(options):
    options = {"intervals": "profile", **options}
    derived = regstudio.fit(decay(0.3), "y = c + a*exp(-k*t)", derive={"area": "a/k"}, **options)
    direct = regstudio.fit(decay(0.3), "y = c + area*k*exp(-k*t)", **options)
    assert ends(derived, "area") == pytest.approx(ends(direct, "area"), rel=1e-5)


def test_the_profile_of_a_ratio_of_a_line_is_fiellers_interval(line):
    result = regstudio.fit(line, "y ~ x", derive={"root": "-Intercept/x"}, intervals="profile")
    peer = smf.ols("y ~ x", pd.DataFrame(line)).fit()

    def excess(at):
        return abs(peer.t_test([1, at]).tvalue.item()) - stats.t.ppf(0.975, 4)

    root = -peer.params.iloc[0] / peer.params.iloc[1]
    expected = optimize.brentq(excess, -50, root), optimize.brentq(excess, root, 4)
    assert ends(result, "root") == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("intervals", ["wald", "profile"])
def test_a_half_life_takes_the_interval_of_its_rate(intervals):
    result = regstudio.fit(decay(0.3), "y = decay_to_plateau(t)", intervals=intervals)
    low, high = ends(result, "rate")
    assert ends(result, "half_life") == pytest.approx((np.log(2) / high, np.log(2) / low), rel=1e-6)

    level = {"t": [0, 1, 2, 3, 4, 5], "y": [10.2, 9.1, 10.4, 9.0, 9.9, 9.2]}
    vague = regstudio.fit(level, "y = exponential_decay(t)", intervals=intervals)
    assert ends(vague, "rate")[0] <= 0
    assert ends(vague, "half_life") == (pytest.approx(np.log(2) / ends(vague, "rate")[1]), None)


@pytest.mark.parametrize("name", [name for name, curve in CURVES.items() if curve.positive])
def test_what_a_curve_holds_positive_stays_so(name, fitted):
    curve = CURVES[name]
    x = (np.geomspace if curve.log_x else np.linspace)(*curve.domain, 14)
    columns = dict(zip(curve.variables, (x, np.resize(curve.second_values, 14)), strict=False))
    model = fitted({**columns, "y": x}, f"y = {curve.call}", start=curve.example, max_steps=1).model
    mean = model.fitted(np.array([curve.example[one] for one in model.parameters.names], float))
    y = np.random.default_rng(1).normal(mean, 0.06 * np.ptp(mean))
    result = regstudio.fit({**columns, "y": y}, f"y = {curve.call}", start=curve.example)
    for one in curve.positive:
        low, _ = ends(result, one)
        assert low is None or low >= 0


def test_no_ratio_is_shown_tested_against_zero():
    derive = {"ratio": "a/c", "twice": "2*a", "gap": "a - c", "log_ratio": "log(a/c)", "p": "a*k/2"}
    result = analyze(from_frame(decay(0.3)), FitSpec("y = c + a*exp(-k*t)", derive=derive))
    tested = [line[0] for line in parameter_sheet(result).shown[4:] if line[4] != "—"]
    assert tested == ["twice", "gap", "log_ratio"]


def test_a_bootstrap_on_few_rows_says_so(notes, study):
    few = regstudio.fit(study.head(10), "y ~ x + z", intervals="bootstrap")
    assert "bootstrap" in notes(few)["small-sample"]
    assert "small-sample" not in notes(regstudio.fit(study, "y ~ x + z", intervals="bootstrap"))


def test_separated_resamples_leave_a_bootstrap_interval_open(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 60)
    x = np.linspace(-2, 2, 12)
    y = 1.0 * (x > 0)
    y[[5, 6]] = y[[6, 5]]
    result = regstudio.fit({"x": x, "y": y}, "y ~ x", family="binomial", intervals="bootstrap")
    low, high = ends(result, "x")
    assert low > 0
    assert high is None


@pytest.mark.parametrize("intercept", ["1", "0"])
@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_a_fixed_term_is_an_offset_in_the_null_model(study, family, intercept):
    study["y"] = np.random.default_rng(0).poisson(study.w * np.exp(0.2 * study.x - 1))
    if family == "binomial":
        study["y"] = 1 * (study.y > 0)
    model = f"y ~ {intercept} + x + z + log(w)"
    ours = regstudio.fit(study, model, family=family, fix={"log(w)": 1}).to_dict()
    noise = getattr(sm.families, family.title())()
    offset = np.log(study.w)
    peer = smf.glm(f"y ~ {intercept} + x + z", study, family=noise, offset=offset).fit()
    null = peer.null_deviance if int(intercept) else noise.deviance(study.y, noise.fitted(offset))
    assert ours["statistics"]["null_deviance"] == pytest.approx(null)
    assert ours["statistics"]["lr_p_value"] == pytest.approx(stats.chi2.sf(null - peer.deviance, 2))
    assert ours["terms"][0]["p_value"] == pytest.approx(peer.pvalues["x"], rel=1e-4)
    assert ours["terms"][2] == {"term": "log(w)", "df": 0, "f_statistic": None, "p_value": None}


@pytest.mark.parametrize("options", [{"fix": {"z": -0.1}}, {"bounds": {"z": (-0.1, None)}}])
def test_terms_are_tested_as_if_a_held_coefficient_were_known(study, options):
    ours = regstudio.fit(study, "y ~ x + g + z", **options).to_dict()
    peer = smf.ols("I(y + 0.1*z) ~ x + g", study).fit()
    table = sm.stats.anova_lm(peer, typ=2)
    assert [one["f_statistic"] for one in ours["terms"][:2]] == pytest.approx(
        table.F[["x", "g"]].tolist()
    )
    assert ours["statistics"]["f_statistic"] == pytest.approx(peer.fvalue)


def test_a_bound_that_is_not_reached_changes_no_test(study):
    free = regstudio.fit(study, "y ~ x*g").to_dict()
    bounded = regstudio.fit(study, "y ~ x*g", bounds={"x": (0, None)}).to_dict()
    for ours, theirs in zip(bounded["terms"], free["terms"], strict=True):
        assert ours == pytest.approx(theirs)
