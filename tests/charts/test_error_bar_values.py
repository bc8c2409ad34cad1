"""The error bars of means, proportions and histograms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from statsmodels.stats.proportion import proportion_confint

from regstudio.charts.chart import Band, Line

DATA = pd.DataFrame({"x": np.arange(1, 9) / 2, "k": [31, 17, 15, 9, 4, 5, 0, 1], "n": 31})


def bars_of(chart):
    (bars,) = (one for one in chart.layers if isinstance(one, Line) and np.isnan(one.y[2::3]).all())
    return bars.y[0::3], bars.y[1::3]


@pytest.mark.parametrize(("kind", "reach"), [("SD", 2), ("SEM", 1)])
def test_each_mean_is_drawn_once_with_its_bar(chart, row_points, kind, reach):
    drawn = chart(DATA, "replicates(k, 2, 4) ~ x", "fit", summary=kind)
    assert_allclose(bars_of(drawn), [DATA.k - reach, DATA.k + reach])
    assert_allclose(row_points(drawn)[["x", "y"]], DATA[["x", "k"]])


def test_proportions_have_wilsons_bars_on_a_log_dose(chart):
    drawn = chart(DATA, "cbind(k, n - k) ~ log(x)", "fit")
    expected = proportion_confint(DATA.k, DATA.n, 2 * special.ndtr(-1), "wilson")
    assert_allclose(bars_of(drawn), expected, atol=1e-12)
    assert drawn.x.log


def test_a_histogram_has_steps_and_garwoods_bars(chart, layers):
    request = {"family": "poisson", "where": "x != 2"}
    drawn = chart(DATA, "k ~ x", "fit", request, histogram="on", confidence="off")
    counts = DATA.k[DATA.x != 2]
    _, high = bars_of(drawn)
    assert_allclose(stats.poisson.cdf(counts, high[:-1]), special.ndtr(-1))
    (area,) = layers(drawn, Band)
    assert np.trapezoid(area.high, area.x) == pytest.approx(counts.sum() / 2)
