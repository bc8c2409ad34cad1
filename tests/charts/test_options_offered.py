"""A plot offers no switch that could change nothing for the fit."""

import pytest

from regstudio.charts.prepared import PlotSeries, prepare
from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec

RIDGE = {"penalty": "ridge", "strength": 0.1}


@pytest.mark.parametrize(
    ("plot", "option", "suited", "unsuited"),
    [
        ("fit", "confidence", FitSpec("y ~ x"), FitSpec("y ~ x", **RIDGE)),
        ("fit", "prediction", FitSpec("y ~ x"), FitSpec("y ~ network(x)", max_steps=2)),
        ("estimates", "intercept", FitSpec("y ~ x"), FitSpec("y = a + b*x")),
        ("plane", "residuals", FitSpec("y ~ x + z"), FitSpec("Surv(y + 20, x < 8) ~ x + z")),
        ("surface", "penalized", FitSpec("y ~ x + z", **RIDGE), FitSpec("y ~ x", **RIDGE)),
    ],
)
def test_a_switch_is_offered_only_where_it_applies(study, plot, option, suited, unsuited):
    def chosen(spec):
        prepared = prepare(plot, PlotSeries.of(analyze(from_frame(study), spec)), {})
        assert prepared.animation
        return prepared.chosen

    assert option in chosen(suited)
    assert option not in chosen(unsuited)
