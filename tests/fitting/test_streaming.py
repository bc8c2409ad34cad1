"""A run can be read while it goes on, and carried on from any step at another rate."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from regstudio.data.frames import from_frame
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import carried_on, fit_table
from regstudio.fitting.request.spec import EarlierRate, FitSpec
from regstudio.optimizers import trace
from regstudio.optimizers.registry import OPTIMIZERS
from regstudio.optimizers.step import Step

TAKE_A_RATE = [name for name, optimizer in OPTIMIZERS.items() if optimizer.takes_rate]


def test_a_trace_only_grows_and_by_the_logarithm_of_the_steps(monkeypatch):
    monkeypatch.setattr(trace, "DENSE_STEPS", 10)
    recorder, seen = trace.Recorder(Step(np.zeros(1), 0.0)), []
    for count in range(1, 100_001):
        recorder.add(Step(np.array([count]), float(count)))
        if count in (1000, 10_000, 100_000):
            seen.append(recorder.so_far())
    assert np.diff([one.last for one in seen]) == pytest.approx(10 * np.log(10), abs=2)
    for one in seen:
        assert_array_equal(one.steps, seen[-1].steps[: one.last + 1])
        assert_array_equal(one.points[:, 0], one.steps)
    assert recorder.trace().steps[-1] == 100_000


def test_a_published_run_has_the_steps_so_far_and_no_uncertainty(line):
    seen = []

    class Watcher(Progress):
        def report(self, label, fraction=None):
            if self.published:
                seen.append(self.published.caught_up())

    fit = fit_table(from_frame(line), FitSpec("y ~ x", method="gd"), progress=Watcher())
    running = seen[4]
    assert (running.status, running.steps, running.uncertainty) == ("running", 5, None)
    assert not running.ends_at(fit.steps)
    assert_allclose(running.theta_at(20), fit.path[20])


@pytest.mark.parametrize("method", TAKE_A_RATE)
@pytest.mark.parametrize("first_rate", [None, 0.002])
def test_carrying_on_gives_what_a_run_from_the_start_does(line, monkeypatch, method, first_rate):
    monkeypatch.setattr(trace, "DENSE_STEPS", 4)  # so that the change comes among thinned steps
    spec = FitSpec("y = a*x^b", method=method, learning_rate=first_rate, max_steps=80)
    first = fit_table(from_frame(line), spec)
    so_far = first.stopped_at(12)
    changed = spec.with_rate_after(so_far.steps, 0.004)
    carried = carried_on(so_far, changed, Progress())
    afresh = fit_table(from_frame(line), changed)
    assert_array_equal(carried.trace.steps, afresh.trace.steps)
    assert_array_equal(carried.path, afresh.path)
    assert_array_equal(carried.path[:13], first.path[:13])
    assert not np.array_equal(carried.path[13], first.path[13])
    assert (carried.stopped_at(12).spec, carried.stopped_at(13).spec) == (spec, changed)


def test_a_change_of_rate_replaces_those_that_came_later():
    spec = FitSpec("y ~ x", method="gd").with_rate_after(10, 0.1).with_rate_after(20, 0.2)
    assert [spec.rate_after(step) for step in (9, 10, 19, 20)] == [None, 0.1, 0.1, 0.2]
    assert spec.with_rate_after(10, 0.3).earlier_rates == (EarlierRate(None, 10),)
    assert spec.with_rate_after(15, 0.1) == FitSpec("y ~ x", "gd").with_rate_after(10, 0.1)
    assert spec.with_rate_after(0, 0.3) == FitSpec("y ~ x", "gd", learning_rate=0.3)
    with pytest.raises(InputError, match="rising order"):
        replace(spec, earlier_rates=spec.earlier_rates[::-1])


def test_an_unfinished_run_is_framed_by_the_minimum_that_it_is_heading_for(line, fitted):
    unfinished = fitted(line, "y = a*x^b", method="gd", max_steps=2)
    assert_allclose(unfinished.with_minimum.best_theta, fitted(line, "y = a*x^b").path[-1], 1e-4)
    assert unfinished.with_minimum.uncertainty is None
