"""A spread that is estimated with the fit, against a likelihood that is written out by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import regstudio
from regstudio.data.frames import from_frame
from regstudio.feedback.errors import MendableError
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.spread_presets import BOTH, POWER, PROPORTIONAL, SPREAD_PRESETS, preset_of
from regstudio.studies.comparison import compare

X = np.geomspace(0.2, 50, 40)
MEAN = 1 + 2 * X
NOISE = np.random.default_rng(4).normal(size=40)


def line(sd):
    return pd.DataFrame({"x": X, "y": MEAN + sd * NOISE})


def codes(result):
    return [note["code"] for note in result.to_dict()["notes"]]


@pytest.mark.parametrize(
    ("spread", "sd", "truth"),
    [
        (PROPORTIONAL.expression, lambda mean, s: s * mean, [0.1]),
        ("s*fitted()^p", lambda mean, s, p: s * mean**p, [0.2, 0.7]),
        (BOTH.expression, lambda mean, s0, s: np.hypot(s0, s * mean), [0.5, 0.1]),
        ("u + v*fitted()", lambda mean, u, v: u + v * mean, [0.3, 0.1]),
        ("exp(u + v*x)", lambda mean, u, v: np.exp(u + v * X), [-1, 0.05]),
    ],
)
def test_it_is_the_maximum_of_the_likelihood_in_any_units(spread, sd, truth):
    data = line(sd(MEAN, *truth))

    def loss(theta):
        mean = theta[0] + theta[1] * X
        return -stats.norm.logpdf(data.y, mean, np.abs(sd(mean, *theta[2:]))).sum()

    best = optimize.minimize(loss, [1, 2, *truth], jac="3-point", options={"gtol": 1e-7})
    result = regstudio.fit(data, "y ~ x", spread=spread)
    assert_allclose(result.parameters["estimate"], best.x, rtol=1e-5)
    assert codes(result) == []
    tiny = regstudio.fit(data * [1e6, 1e-9], "y = a + b*x", spread=spread)
    assert tiny.statistics["log_likelihood"] + 40 * np.log(1e-9) == pytest.approx(-best.fun)


def test_a_constant_spread_has_nearly_the_intervals_of_least_squares():
    exact = regstudio.fit(line(1), "y ~ x").parameters
    ours = regstudio.fit(line(1), "y ~ x", spread="s").parameters[:2]
    assert_allclose(ours["ci_high"] - ours["ci_low"], exact["ci_high"] - exact["ci_low"], rtol=3e-3)


def test_the_prediction_band_follows_the_spread_and_needs_its_columns():
    data = line(0.1 * MEAN).assign(z=1.0)
    result = regstudio.fit(data, "y ~ x", spread="s*fitted()*z")
    band = result.predict({"x": [5, 50, 50], "z": [1, 1, 2]})
    shares = (band["pi_high"] - band["fit"]) / band["fit"] / result.parameters["estimate"]["s"]
    assert_allclose(shares, [2.1, 2.1, 4.2], rtol=0.03)
    assert result.predict({"x": [5]})["pi_high"].isna().all()


def test_new_rows_are_scored_under_their_own_spread():
    data = line(0.1 * MEAN)
    result = regstudio.fit(data, "y ~ x", spread="s*x^p")
    a, b, s, p = result.parameters["estimate"]
    new = data[::3]
    expected = -stats.norm.logpdf(new.y, a + b * new.x, s * new.x**p).mean()
    assert result.score(new)["log_loss"] == pytest.approx(expected)


def test_a_start_is_found_where_least_squares_goes_below_zero():
    data = pd.DataFrame({"x": X, "y": X**1.3 * (1 + 0.05 * NOISE)})
    assert regstudio.fit(data, "y ~ x").predict(data)["fit"].min() < 0
    result = regstudio.fit(data, "y ~ x", spread="s*fitted()")
    assert result.to_dict()["status"] == "converged"
    assert result.predict(data)["fit"].min() > 0


def test_a_fit_of_zero_is_refused_with_a_remedy_that_works():
    data = pd.DataFrame({"x": [0, *X[1:]], "y": 2 * X + (0.3 + 0.2 * X) * NOISE})
    with pytest.raises(MendableError, match="row 1, where the fit is at or below 0") as raised:
        regstudio.fit(data, "y = a*x", spread=PROPORTIONAL.expression)
    assert codes(regstudio.fit(data, "y = a*x", **raised.value.remedy.options)) == []


def test_data_that_cross_zero_put_a_proportional_spread_in_doubt():
    data = line(0.5).assign(y=lambda rows: rows.y - 10)
    assert "spread-vanishes" in codes(regstudio.fit(data, "y ~ x", spread=PROPORTIONAL.expression))


def test_a_part_that_the_data_do_not_need_ends_at_zero():
    result = regstudio.fit(line(0.02 * MEAN**1.4), "y ~ x", spread=BOTH.expression)
    assert "spread-part-zero" in codes(result)
    assert 0 <= result.parameters["estimate"]["s0"] < 1e-8
    robust = regstudio.fit(
        line(0.02 * MEAN**1.4), "y ~ x", spread=BOTH.expression, covariance="hc1"
    )
    assert np.isnan(robust.parameters["ci_high"]["s0"])


def test_the_note_on_uneven_spread_offers_one_that_mends_it():
    random = np.random.default_rng(0)
    s = np.linspace(1, 20, 120)
    table = from_frame({"s": s, "y": random.normal(5 + 2 * s, 0.5 + 0.2 * s)})
    plain = analyze(table, FitSpec("y ~ s"))
    (note,) = plain.notes
    assert preset_of(note.alternative.options["spread"]) is POWER
    mended = analyze(table, FitSpec("y ~ s", **note.alternative.options))
    assert mended.notes == []
    _, row = compare({"even": plain, "power": mended}, Progress())
    assert (row.against, row.test.df) == ("even", 1)


def test_presets_and_typed_spreads_keep_clear_of_other_names():
    for preset in SPREAD_PRESETS.values():
        assert preset_of(preset.text({"s", "p", "s0"})) is preset
    result = regstudio.fit(line(0.1 * MEAN), "y = a + s*x", spread="s*fitted()")
    assert list(result.parameters.index) == ["a", "s", "noise_s"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"spread": "s*y"}, "is the response"),
        ({"spread": "s*fitted(x)"}, "nothing between"),
        ({"spread": "s*(x - 1)"}, "must be above 0"),
        ({"spread": "s", "sigma": 1}, "not both"),
        ({"spread": "s", "loss": "mse"}, "by the likelihood"),
        ({"spread": "s", "family": "gamma"}, "Gaussian"),
        ({"spread": "s", "penalty": "ridge"}, "penalty"),
    ],
)
def test_what_has_no_meaning_is_refused(options, reason):
    with pytest.raises(regstudio.InputError, match=reason):
        regstudio.fit(line(0.1), "y ~ x", **options)


def test_the_sd_of_each_group_has_its_interval_on_the_log_scale():
    table = {"y": np.random.default_rng(0).normal(0, np.repeat([1, 3], 15)), "i": np.arange(30)}
    sizes = regstudio.fit(table, "y ~ 1", spread="if(i < 15, a, b)").parameters.loc[["a", "b"]]
    assert_allclose(sizes.ci_low * sizes.ci_high, sizes.estimate**2)
