"""The steps, the curve and the band of the survival plot, against scipy."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import special, stats

from regstudio.charts.chart import Band, Line

MODEL = "Surv(time, hit) ~ exponential()"


def test_the_curve_and_its_band_are_those_of_the_exponentials_closed_form(trial, chart, layers):
    drawn = chart(trial, MODEL, "survival", confidence="on", log_x="on")
    rate = trial.hit.sum() / trial.time.sum()
    (curve,) = layers(drawn, Line, is_model=True)
    (band,) = layers(drawn, Band)
    shares = np.exp(-rate * curve.x)
    reach = stats.norm.ppf(0.975) * curve.x * rate / np.sqrt(trial.hit.sum()) / (1 - shares)
    assert drawn.x.log
    assert_allclose(curve.y, shares)
    assert_allclose(band.low, special.expit(special.logit(shares) - reach), rtol=1e-6)
    assert_allclose(band.high, special.expit(special.logit(shares) + reach), rtol=1e-6)


def test_the_steps_are_kaplan_and_meiers(trial, chart, layers):
    drawn = chart(trial, MODEL, "survival", confidence="off")
    (steps,) = layers(drawn, Line, color="data")
    peer = stats.ecdf(stats.CensoredData.right_censored(trial.time, trial.hit == 0))
    times = np.linspace(0, trial.time.max(), 50, endpoint=False)
    assert_allclose(np.interp(times, steps.x, steps.y), peer.sf.evaluate(times), atol=1e-12)
    assert not layers(drawn, Band)
