"""Faults in the residuals that a fit must not pass over in silence."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import signal, special
from statsmodels.stats.stattools import durbin_watson

import regstudio
from regstudio.fitting.diagnosis import serial
from regstudio.fitting.diagnosis.curvature import bends_in
from regstudio.fitting.diagnosis.outliers import outliers_in
from regstudio.fitting.diagnosis.sample import Residuals
from regstudio.fitting.report import result_of


def a_line(rows, seed=0):
    x = np.linspace(1, 25, rows)
    return pd.DataFrame({"x": x, "y": 20 + 3 * x + np.random.default_rng(seed).normal(0, 2, rows)})


def drifting(rows, correlation=0.8):
    noise = signal.lfilter([1], [1, -correlation], np.random.default_rng(4).normal(size=rows))
    return a_line(rows).assign(y=lambda table: 3 * table.x + noise)


@pytest.mark.parametrize("rows", [9, 51, 501])
@pytest.mark.parametrize("model", ["y ~ x", "y = a + b*x^c"])
def test_a_typo_in_the_middle_of_x_is_named(rows, model, fitted):
    table = a_line(rows)
    table.loc[rows // 2, "y"] *= 1.5
    note = result_of(fitted(table, model)).notes[0]
    assert note.code in ("outlier", "influential-row")
    assert note.message.startswith(f"Row {rows // 2 + 1} ")
    assert note.remedy.exclude == (rows // 2,)


@pytest.mark.parametrize(
    ("rows", "typos"), [(12, [4, 7]), (20, [3, 9, 10]), (200, [5, 50, 90, 99])]
)
def test_typos_do_not_hide_each_other(rows, typos, fitted):
    table = a_line(rows)
    table.loc[typos, "y"] += 500
    fit = fitted(table, "y ~ x")
    assert result_of(fit).notes[0].remedy.exclude == tuple(typos)
    rest = table.drop(typos)
    left = sm.OLS(rest.y, sm.add_constant(rest.x)).fit().ssr
    assert 1 - outliers_in(Residuals.of(fit)).shares[0] == pytest.approx(left / fit.least_rss)


def test_counts_are_offered_poisson_noise_before_an_exclusion(fitted):
    x = np.repeat(np.arange(8.0), 3)
    y = np.random.default_rng(2).poisson(2 + x)
    y[-2] = 30
    counts, outlier = result_of(fitted({"x": x, "y": y}, "y ~ x")).notes
    assert counts.remedy.options["family"] == "poisson"
    assert outlier.remedy.exclude == (22,)
    y[-2] = 3000  # no count is so far out
    assert [one.code for one in result_of(fitted({"x": x, "y": y}, "y ~ x")).notes] == [
        outlier.code
    ]


def test_the_serial_correlation_is_durbin_and_watsons(fitted):
    fit = fitted(drifting(300), "y ~ x")
    ends = (fit.residuals[[0, -1]] ** 2).sum() / fit.least_rss
    expected = 1 - (durbin_watson(fit.residuals) + ends) / 2
    assert serial.in_row_order(Residuals.of(fit))[0] == pytest.approx(expected)


@pytest.mark.parametrize("rows", [12, 40])
def test_the_serial_test_has_its_stated_level(rows, fitted, monkeypatch):
    monkeypatch.setattr(serial, "SIGNIFICANCE", 0.02)
    one = Residuals.of(fitted(a_line(rows), "y ~ poly(x, 2)"))
    noise = np.random.default_rng(0).normal(size=(20_000, rows))
    errors = noise - noise @ one.orthonormal[0].T @ one.orthonormal[0]
    arrays = (one.rows, errors, one.scales, one.fitted, one.orthonormal, one.df)
    many = Residuals(one.frame, *(np.broadcast_to(a, (20_000, *a.shape[1:])) for a in arrays))
    assert np.mean(serial.in_row_order(many) > 0) == pytest.approx(0.02, abs=0.005)


def test_drift_is_found_in_the_tables_order_and_along_x(notes):
    table = drifting(120)
    shuffled = table.sample(frac=1, random_state=0)
    assert notes(regstudio.fit(shuffled, "y ~ x"))["serial-correlation"].startswith("Along x")
    in_time = table.assign(x=shuffled.x.values, y=table.y + 3 * (shuffled.x.values - table.x))
    assert "table's order" in notes(regstudio.fit(in_time, "y ~ x"))["serial-correlation"]


def test_a_table_sorted_by_its_response_shows_no_drift(notes):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    table = pd.DataFrame({"x": x, "y": x + noise}).sort_values("y")
    assert not notes(regstudio.fit(table, "y ~ x"))


def test_a_parabola_is_a_bend_and_not_a_drift(notes):
    table = a_line(60).assign(y=lambda table: table.y + table.x**2 / 2)
    assert list(notes(regstudio.fit(table, "y ~ x"))) == ["curvature"]


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_u_shape_is_found_by_the_score_test(family, fitted):
    random = np.random.default_rng(1)
    x = random.uniform(-2, 2, 200)
    eta = 0.8 * x**2 - 1
    y = (
        random.random(200) < special.expit(2 * eta)
        if family == "binomial"
        else random.poisson(np.exp(eta))
    )
    y = y.astype(float)
    fit = fitted({"x": x, "y": y}, "y ~ x", family=family)
    note = result_of(fit).notes[0]
    assert note.code == "curvature"
    assert not result_of(fitted({"x": x, "y": y}, family=family, **note.remedy.options)).is_doubtful

    peer = sm.GLM(y, sm.add_constant(x), getattr(sm.families, family.title())()).fit()
    statistic = np.ravel(peer.score_test(exog_extra=x[:, None] ** 2)[0])[0]
    assert bends_in(Residuals.of(fit)).shares[0] == pytest.approx(statistic / peer.pearson_chi2)


def test_sigmas_that_are_too_small_are_named(fitted):
    table = a_line(40).assign(sd=0.5)
    fit = fitted(table, "y ~ x", sigma="sd")
    (note,) = result_of(fit).notes
    assert note.code == "overdispersion"
    assert not result_of(fitted(table, "y ~ x", **note.remedy.options)).notes
    assert not result_of(fitted(table, "y ~ x", sigma="4*sd")).notes
