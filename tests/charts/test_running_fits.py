"""Every plot of a run under way shows steps that were taken after it was prepared."""

from dataclasses import replace

import numpy as np
import pytest

from regstudio.charts.chart import Axis, Band, Line, Points
from regstudio.charts.held_axes import HeldAxes, steadied
from regstudio.charts.paths import has_left
from regstudio.charts.prepared import PlotSeries, prepare
from regstudio.charts.registry import plots_for
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.request.spec import FitSpec


@pytest.mark.parametrize(
    ("model", "family"),
    [("y ~ x + z", "gaussian"), ("hit ~ x + z", "binomial"), ("time ~ gamma()", "gaussian")],
)
def test_a_plot_made_at_the_start_shows_a_later_step_as_the_result_does(trial, model, family):
    progress = Progress()
    ended = fit_table(from_frame(trial), FitSpec(model, "gd", family), progress=progress)
    running = progress.published
    assert running.steps == 0
    # The axes of the first two are drawn as layers, and the third is a table with no lines.
    for key in plots_for(ended).keys() - {"relief", "plane", "classes"}:
        early = prepare(key, PlotSeries.of_one(running), {})
        if early.animation is None:
            assert "converged" in early.unavailable_reason
            continue
        live = early.animation(7)
        held = HeldAxes(live.x, live.y, rigid=True)
        final = prepare(key, PlotSeries.of_one(ended), early.chosen, held).animation(7)
        moving = [[one for one in c.layers if type(one) in (Line, Points)] for c in (live, final)]
        np.testing.assert_allclose(moving[0][-1].y, moving[1][-1].y, rtol=1e-3, err_msg=key)
        at_newest = early.animation(ended.trace.last)
        assert "%" not in at_newest.caption or key in ("confusion", "binned")
        assert key != "fit" or not any(isinstance(one, Band) for one in at_newest.layers)


def test_a_path_that_runs_off_is_seen_to_have_left_its_plot(line):
    progress = Progress()
    ended = fit_table(from_frame(line), FitSpec("y ~ x", "gd", learning_rate=1.2), None, progress)
    surface = prepare("surface", PlotSeries.of_one(progress.published), {}).animation
    assert not has_left(surface(0))
    assert has_left(surface(ended.trace.last))


def test_an_axis_is_held_unless_its_contents_outgrow_it_or_are_lost_in_it():
    held = Axis("x", (0, 10))
    assert steadied(Axis("x", (3, 10.3)), held) == held
    assert steadied(Axis("x", (3, 12)), held).limits == pytest.approx((0, 13.5))
    for other in (Axis("x", (4, 5)), Axis("x", (0, 100)), replace(held, label="z")):
        assert steadied(other, held) == other
