import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from scipy import special, stats

import regstudio
from regstudio.charts.chart import Label, Line

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def trial():
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"dose": random.uniform(0, 9, 80), "age": random.normal(50, 9, 80)})
    cured = random.random(80) < special.expit(frame.dose - frame.age / 12)
    frame["outcome"] = np.where(cured, "well", "ill")
    frame["visits"] = random.poisson(np.exp(frame.dose / 4))
    frame["days"] = random.gamma(0.6, 20, 80)
    return frame


def layers(user, pane, kind):
    return [layer for layer in user.panes[pane].view.chart.layers if isinstance(layer, kind)]


def test_logistic_regression(user, trial):
    path, family = user.open(trial), user.model.family
    user.press("Logistic")
    assert user.model.model.text == "outcome ~ dose"
    assert "logit P(outcome = well)" in user.sees(user.result)
    assert "dose" in user.sees(user.result).partition("Odds ratios")[2]
    intercept, slope = user.estimates.values()
    sigmoid = layers(user, 0, Line)[-1]
    np.testing.assert_allclose(sigmoid.y, special.expit(intercept + slope * sigmoid.x))

    viewport = user.panes[2].view.viewport()
    user.bot.mousePress(viewport, LEFT, pos=user.place(2, 0.5, 0.6))
    for stop in (0.6, 0.8):
        user.bot.wait(30)
        user.bot.mouseMove(viewport, user.place(2, stop, 0.6))
    user.bot.mouseRelease(viewport, LEFT, pos=user.place(2, 0.8, 0.6))
    user.wait()
    assert "Threshold 0.8 " in user.panes[2].view.chart.caption
    table = pd.crosstab(trial.outcome, special.expit(intercept + slope * trial.dose) >= 0.8)
    assert [int(label.text.split()[-1]) for label in layers(user, 2, Label)] == [*table.values.flat]

    predict = user.result.predict
    user.result.tabs.setCurrentWidget(predict)
    user.press("X from Y")
    user.type(predict.fields["outcome"], "0.5")
    user.press("Copy", predict)
    _, dose, low, high, _ = QApplication.clipboard().text().splitlines()[1].split("\t")
    assert float(low) < float(dose) == pytest.approx(-intercept / slope)
    assert float(dose) < float(high)
    user.result.tabs.setCurrentIndex(0)

    user.pick(family.event_class, "ill")
    assert user.estimates["dose"] == pytest.approx(-slope)
    user.click_predictor("age")
    user.pick(family.link, "Probit")
    user.press("OLS")
    user.press("Descent")
    options = {
        "family": "binomial",
        "event": "ill",
        "link": "probit",
        "loss": "mse",
        "method": "gd",
    }
    assert (
        user.fit_result.to_dict()
        == regstudio.fit(path, "outcome ~ dose + age", **options).to_dict()
    )
    assert "least squares (MSE)" in user.sees(user.result)
    user.press("Last Step")
    (boundary,), theta = layers(user, 0, Line), list(user.estimates.values())
    assert np.nanmax(np.abs(theta[0] + theta[1] * boundary.x + theta[2] * boundary.y)) < 1e-3

    user.pick(family.link, "Identity  ·  a straight line")
    user.press("Last Step")
    assert "below 0 or above 1" in user.sees(user.result)
    user.press("Linear")
    assert user.fit_result.fit.family.reduces_to_squares


def test_a_text_response_offers_logistic_and_separation_is_explained(user):
    user.open("x,z,state\n1,5,off\n2,3,off\n3,8,on\n4,4,on\n")
    user.press("Linear")
    user.type(user.model.model, "state ~ x")
    user.press("Fit a logistic model")
    assert "x predicts state without error in every row" in user.sees(user.result)


def test_counts_and_outliers(user, trial):
    path = user.open(trial)
    user.type(user.model.model, "visits ~ dose")
    user.press("MLE")
    user.pick(user.model.family.family, "Poisson  ·  counts")
    assert (
        user.fit_result.to_dict()
        == regstudio.fit(path, "visits ~ dose", family="poisson").to_dict()
    )
    user.pick(user.model.family.family, "Student-t  ·  outliers")
    user.press("Parameters")
    user.press("Fix of df")
    user.type(user.model.parameters.rows["df"].value, "4")
    assert user.estimates["df"] == 4
    user.pick(user.model.family.family, "Gaussian")
    assert list(user.estimates) == ["Intercept", "dose"]


def test_gamma_regression_and_its_links(user, trial):
    path = user.open(trial)
    user.type(user.model.model, "days ~ age")
    user.press("MLE")
    user.pick(user.model.family.family, "Gamma  ·  positive, skewed")
    user.pick(user.model.family.link, "Inverse")
    expected = regstudio.fit(path, "days ~ age", family="gamma", link="inverse")
    assert user.fit_result.to_dict() == expected.to_dict()
    assert list(user.estimates) == ["Intercept", "age", "shape"]


def test_distributions_are_ranked_and_watched(user, trial):
    user.open(trial)
    user.press("Distribution")
    picker = user.model.distribution
    user.pick(picker.column, "visits")
    user.press("Fit all and rank")
    listed = user.sees(picker)
    assert listed.index("Discrete") < listed.index("Poisson") < listed.index("Continuous")
    assert "Gamma" not in listed
    user.pick(picker.column, "days")
    assert "Poisson" not in user.sees(picker)
    user.press("Fit all and rank")
    best = user.sees(picker).partition("ΔAIC\n")[2].splitlines()[0]
    assert best in ("Gamma", "Weibull")
    user.press("Gamma", picker)
    assert user.model.model.text == "days ~ gamma()"

    user.press("Descent")
    assert user.playback.playing
    user.press("Last Step")
    user.press("First Step")
    user.press("Step Forward")
    (shape, rate), density = user.fit_result.fit.path[1], layers(user, 0, Line)[-1]
    np.testing.assert_allclose(density.y, stats.gamma.pdf(density.x, shape, scale=1 / rate))


def test_a_typed_likelihood(user, trial):
    user.open(trial)
    user.press("Distribution")
    user.pick(user.model.distribution.shape, "Your own likelihood")
    assert user.estimates == pytest.approx({"mu": trial.dose.mean(), "sd": trial.dose.std(ddof=0)})
    user.type(user.model.model, 'log_likelihood = (outcome == "well")*log(r) - r*days')
    assert user.estimates["r"] == pytest.approx((trial.outcome == "well").sum() / trial.days.sum())
    assert user.panes[3].view.chart.x.label == "r"
    user.result.tabs.setCurrentWidget(user.result.predict)
    assert "no response to predict" in user.sees(user.result)
    user.press("Curve")
    assert user.fit_result.fit.family.reduces_to_squares
