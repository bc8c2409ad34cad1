"""An offset is a term whose coefficient is 1, in every family and in all that follows a fit."""

import runpy

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import regstudio
from regstudio.__main__ import main
from regstudio.charts import coordinates
from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec


def rates(count=80):
    random = np.random.default_rng(4)
    x = random.uniform(0, 2, count)
    t = random.uniform(1, 9, count)
    return pd.DataFrame(
        {
            "x": x,
            "t": t,
            "g": np.resize(["a", "b"], count),
            "n": random.negative_binomial(6, 6 / (6 + t * np.exp(0.5 + 0.6 * x))),
            "y": 3 + 2 * x + np.log(t) + random.normal(0, 0.3, count),
            "h": (random.logistic(size=count) < x - 2.5 + np.log(t)).astype(int),
        }
    )


def estimates(result, key="estimate"):
    return [one[key] for one in result.to_dict()["parameters"] if "log(t)" not in one["name"]]


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("y", {}),
        ("y", {"method": "gd", "weights": "t"}),
        ("y", {"link": "log"}),
        ("y", {"family": "student-t", "fix": {"df": 4}}),
        ("y", {"family": "gamma"}),
        ("y", {"family": "gamma", "link": "inverse"}),
        ("n", {"family": "negative-binomial"}),
        ("n", {"family": "poisson", "link": "identity"}),
        ("h", {"family": "binomial"}),
    ],
    ids=str,
)
def test_an_offset_is_a_term_fixed_at_one(response, options):
    table = rates()
    scaled = "I(log(t)/50)" if options.get("link") == "inverse" else "log(t)"
    inner = "log(t)/50" if "/" in scaled else scaled
    fixed = {**options, "fix": {inner: 1, **options.get("fix", {})}}
    wanted = regstudio.fit(table, f"{response} ~ x + {scaled}", **fixed)
    found = regstudio.fit(table, f"{response} ~ x + offset({inner})", **options)
    assert_allclose(estimates(found), estimates(wanted), rtol=1e-6)
    assert_allclose(found.predict(table[:5]), wanted.predict(table[:5]), rtol=1e-6)
    assert "+ log(t)" in repr(found)
    statistics = found.to_dict()["statistics"]
    for key in {"aic", "null_deviance", "lr_statistic", "f_statistic"} & set(statistics):
        assert statistics[key] == pytest.approx(wanted.to_dict()["statistics"][key])


def test_a_rate_agrees_with_statsmodels():
    table = rates()
    peer = sm.GLM(table.n, sm.add_constant(table.x), sm.families.Poisson(), exposure=table.t).fit()
    found = regstudio.fit(table, "n ~ x + offset(log(t))", family="poisson")
    assert_allclose(estimates(found, "std_error"), peer.bse, rtol=1e-6)
    assert found.to_dict()["statistics"]["null_deviance"] == pytest.approx(peer.null_deviance)


@pytest.mark.parametrize("count", [80, 9000])
def test_least_squares_fits_what_the_offsets_leave(count):
    table = rates(count)
    found = regstudio.fit(table, "y ~ offset(log(t)) + x + offset(-t)").to_dict()
    wanted = regstudio.fit(table, "y - log(t) + t ~ x").to_dict()
    assert found["statistics"] == pytest.approx(wanted["statistics"], rel=1e-9)


@pytest.mark.parametrize("shared", [None, "x"])
@pytest.mark.parametrize(("response", "family"), [("y", "gaussian"), ("n", "poisson")])
def test_each_of_many_groups_keeps_its_offset(response, family, shared):
    table = rates(240).assign(g=np.arange(240) % 12)
    model = f"{response} ~ x + offset(log(t))"
    found = regstudio.fit(table, model, family=family, by="g", shared=shared)
    if shared:
        wanted = regstudio.fit(table, f"{model} + C(g)", family=family)
        assert_allclose(found.predict(table[:5]).fit, wanted.predict(table[:5]).fit, rtol=1e-7)
    else:
        wanted = regstudio.fit(table[table.g == 3], model, family=family).to_dict()["statistics"]
        assert found.to_dict()["groups"][3]["statistics"] == pytest.approx(wanted)


def test_the_plots_of_a_descent_count_the_offset_once():
    fit = analyze(from_frame(rates()), FitSpec("y ~ x + offset(log(t))", method="gd")).fit
    drawn = coordinates.fitted(fit)(1)(slice(None))
    assert_allclose(drawn, fit.model.fitted(fit.theta_at(1)))


def test_the_script_has_the_offset(tmp_path, capsys):
    rates().to_csv(tmp_path / "rates.csv", index=False)
    model = "n ~ x + offset(log(t))"
    script = str(tmp_path / "fit.py")
    main(["fit", str(tmp_path / "rates.csv"), model, "--family", "poisson", "--output", script])
    capsys.readouterr()
    runpy.run_path(script, run_name="__main__")
    found = [float(line.split("\t")[1]) for line in capsys.readouterr().out.splitlines()]
    assert_allclose(found, estimates(regstudio.fit(rates(), model, family="poisson")), rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("y ~ x*offset(t)", "cannot interact"),
        ("y ~ x - offset(t)", r"offset\(-x\)"),
        ("y ~ x + offset(t, x)", "one expression"),
        ("y ~ x + offset(g)", "holds text"),
        ("y ~ x + offset(log(h))", "infinite in"),
    ],
)
def test_an_offset_that_has_no_meaning_is_refused(model, reason):
    with pytest.raises(regstudio.InputError, match=reason):
        regstudio.fit(rates(), model)
