import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from regstudio.feedback.progress import Progress
from regstudio.optimizers.registry import OPTIMIZERS
from regstudio.studies.minima import find_minima
from regstudio.studies.race import RaceEntry, race


@pytest.mark.parametrize("method", ["gd", "lm"])
def test_many_starts_find_both_minima_of_a_peak_fitted_to_two(fitted, method):
    x = np.linspace(0, 10, 41)
    y = np.exp(-((x - 3) ** 2) / 2) + 0.7 * np.exp(-((x - 7.5) ** 2) / 2)
    fit = fitted({"x": x, "y": y}, "y = a*exp(-(x - m)^2/2)", bounds={"m": (0, 10)})
    *_, minima = find_minima(fit, method, 15, Progress())
    expected = [
        optimize.curve_fit(lambda x, a, m: a * np.exp(-((x - m) ** 2) / 2), x, y, [1, m])[0]
        for m in (3, 7.5)
    ]
    assert_allclose([basin[0].end.path[-1] for basin in minima.basins], expected, rtol=1e-4)


@pytest.mark.parametrize(("model", "family"), [("hit ~ x", "binomial"), ("y ~ 1", "gaussian")])
def test_a_convex_loss_has_one_minimum_from_anywhere(responses, fitted, model, family):
    *_, minima = find_minima(fitted(responses, model, family=family), "gd", 10, Progress())
    assert [len(basin) for basin in minima.basins] == [10]


def test_every_runner_leaves_one_start_for_one_minimum(study, fitted):
    fit = fitted(study, "y ~ x + z")
    entries = [RaceEntry(name) for name, optimizer in OPTIMIZERS.items() if optimizer.iterative]
    *_, ended = race(fit, entries, Progress())
    runners = {one.entry.method: one for one in ended}
    for runner in runners.values():
        assert_allclose(runner.fit.path[0], runners["gd"].fit.path[0])
        assert runner.fit.trace.losses[-1] == pytest.approx(fit.trace.losses[-1], rel=1e-2)
    assert runners["gd"].gradients == runners["gd"].fit.steps
    assert runners["gd"].curvatures == 0
    assert runners["newton"].fit.steps == 1


def test_rates_race_up_to_the_stable_limit(line, fitted):
    entries = [RaceEntry("gd", rate) for rate in (0.05, 0.4, 1.1)]
    *_, runners = race(fitted(line, "y ~ x"), entries, Progress())
    slow, quick, wild = (one.fit for one in runners)
    assert quick.converged
    assert quick.steps < slow.steps
    assert wild.status == "diverged"


def test_runners_advance_together_and_end_as_they_would_alone(line, fitted):
    rates = (0.01, 0.05)
    rounds = list(race(fitted(line, "y ~ x"), [RaceEntry("gd", r) for r in rates], Progress()))
    under_way = [{one.fit.steps for one in runners if one.fit.is_running} for runners in rounds]
    assert under_way[:3] == [{0}, {1}, {2}]
    assert max(map(len, under_way)) == 1
    for rate, runner in zip(rates, rounds[-1], strict=True):
        alone = fitted(line, "y ~ x", method="gd", learning_rate=rate)
        assert (runner.fit.status, runner.fit.steps) == (alone.status, alone.steps)


def test_many_starts_all_set_out_before_any_is_finished(line, fitted):
    rounds = list(find_minima(fitted(line, "y ~ x"), "gd", 5, Progress()))
    assert [[fit.steps for fit in one.unsorted] for one in rounds[:2]] == [[0] * 5, [1] * 5]
    assert {len(one.paths) for one in rounds} == {5}
    assert rounds[-1].unsorted == ()
