"""The prediction band where a curve has no weights of its own."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

from regstudio.charts.chart import Line


@pytest.mark.parametrize(
    ("text", "weights_of", "remark"),
    [
        ("w", lambda rows: rows.w, "the median weight"),
        ("1/y^2", lambda rows: rows.y**-2, "y on the curve"),
        ("1/x", lambda rows: 1 / rows.x, ""),
    ],
)
def test_relative_weights(trial, chart, layers, text, weights_of, remark):
    drawn = chart(trial, "y ~ x", "fit", {"weights": text}, prediction="on")
    low, high = layers(drawn, Line, dashed=True)
    oracle = smf.wls("y ~ x", trial, weights=weights_of(trial)).fit()
    rows = pd.DataFrame({"x": low.x, "w": trial.w.median()})
    rows["y"] = oracle.predict(rows)
    expected = oracle.get_prediction(rows, weights=weights_of(rows)).conf_int(obs=True)
    assert_allclose(np.column_stack([low.y, high.y]), expected)
    assert remark in drawn.caption and bool(remark) == bool(drawn.caption)


def test_a_column_of_sigmas(trial, chart, layers):
    odd = trial[1:]
    drawn = chart(odd, "y ~ x", "fit", {"sigma": "w"}, prediction="on")
    low, high = layers(drawn, Line, dashed=True)
    covariance = smf.wls("y ~ x", odd, weights=odd.w**-2).fit().normalized_cov_params.to_numpy()
    design = np.column_stack([np.ones(len(low.x)), low.x])
    variances = np.sum(design @ covariance * design, axis=1) + odd.w.median() ** 2
    assert_allclose(high.y - low.y, 2 * stats.norm.ppf(0.975) * np.sqrt(variances))
    assert f"the median σ, {odd.w.median():.3g}" in drawn.caption


def test_a_band_that_cannot_be_drawn_is_explained(trial, chart, descent):
    assert "no standard errors" in chart(trial, "y ~ x", "fit", descent, prediction="on").caption
    assert "against a predictor" in chart(trial, "y ~ x + z", "fit", prediction="on").caption
