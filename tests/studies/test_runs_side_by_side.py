from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from regstudio.feedback.progress import Progress
from regstudio.optimizers.gradient_descent import gradient_descent
from regstudio.optimizers.registry import OPTIMIZERS
from regstudio.optimizers.step import Settings, step_to
from regstudio.studies.descents import descents, stack_of_copies
from regstudio.studies.minima import find_minima
from regstudio.studies.race import RaceEntry, optimizer_entries, race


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
    assert [list(map(len, one.unsorted)) for one in rounds[:2]] == [[1] * 5, [2] * 5]
    assert {len(one.paths) for one in rounds} == {5}
    assert rounds[-1].unsorted == ()


@pytest.mark.parametrize("rate", [None, 0.02])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("decay = a*exp(-k*x) + c", {}),
        ("decay = a*exp(-k*x) + c", {"bounds": {"k": (0.38, 0.5)}, "fix": {"c": 1}}),
        ("n ~ x + z", {"family": "poisson"}),
        ("x ~ gamma()", {}),
    ],
)
def test_a_stack_of_descents_takes_the_steps_of_single_ones(
    responses, fitted, model, options, rate
):
    fit = fitted(responses, model, method="gd", learning_rate=rate, max_steps=8, **options)
    best = fit.with_minimum.best_theta
    starts = fit.parameters.clip(best * np.array([[0.9], [1.05], [1.2]]))
    assert stack_of_copies(fit.loss, 3)
    *_, ended = descents(fit.loss, fit.spec, starts, Progress())
    for start, path in zip(starts, ended.paths, strict=True):
        first = step_to(fit.loss, fit.loss.point_of(start))
        steps = [first, *islice(gradient_descent(fit.loss, first, Settings(rate)), 8)]
        assert_allclose(path, [fit.loss.theta_at(step.point) for step in steps], rtol=1e-8)


@pytest.mark.parametrize("model", ["y ~ x", "y = a*x^b"])
def test_many_starts_diverge_at_a_chosen_rate_that_is_too_high(line, fitted, model):
    *_, minima = find_minima(
        fitted(line, model, method="gd", learning_rate=50), "gd", 5, Progress()
    )
    assert (len(minima.basins), len(minima.lost)) == (0, 5)


def test_a_race_takes_the_chosen_rate(line, fitted):
    fit = fitted(line, "y ~ x", method="gd", learning_rate=0.3)
    entries = optimizer_entries(fit, ["gd", "newton"])
    *_, (descent, _) = race(fit, entries, Progress())
    assert [entry.label for entry in entries] == ["Gradient descent, α = 0.3", "Newton's method"]
    assert_allclose(descent.fit.path, fit.path)
