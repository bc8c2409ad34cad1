"""Every comparison allows four Monte Carlo standard errors."""

import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special, stats

from regstudio.__main__ import main
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.inference.estimates import wald_estimates
from regstudio.studies.simulation.plan import SHAPES, SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import sweep, tallies


def tally_of(fit, **plan):
    *_, tally = tallies(DataGeneratingProcess(fit, SimulationPlan(**plan)), Progress())
    return tally


def check_against_theory(tally):
    assert tally.failed == 0
    for one in tally.findings():
        assert abs(one.bias) < 4 * one.bias_error
        assert abs(one.variance - one.theory_variance) < 4 * one.variance_error
        assert abs(one.coverage - 0.95) < 4 * np.sqrt(0.95 * 0.05 / tally.draws)


@pytest.mark.parametrize("noise", SHAPES)
@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"sigma": "w"}, {"covariance": "hc3"}])
def test_a_linear_model_meets_its_theory(study, fitted, noise, options):
    check_against_theory(tally_of(fitted(study, "y ~ x + g", **options), noise=noise, draws=4000))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("decay = a*exp(-k*x) + c", {}),
        ("hit ~ x", {"family": "binomial"}),
        ("hit ~ x", {"family": "binomial", "loss": "mse"}),
        ("n ~ x", {"family": "poisson"}),
        ("y ~ x", {"family": "student-t", "fix": {"df": 4}}),
        ("x ~ gamma()", {}),
        ("n ~ negative_binomial()", {}),
    ],
)
def test_other_models_meet_theirs_with_many_rows(responses, fitted, model, options):
    check_against_theory(tally_of(fitted(responses, model, **options), rows=1200, draws=120))


def test_a_gammas_shape_has_a_true_value_and_a_theory(responses, fitted):
    fit = fitted(responses, "decay ~ x", family="gamma")
    tally = tally_of(fit, truth={"shape": 3}, rows=400, draws=60)
    shape = tally.findings()[-1]
    assert (shape.name, shape.truth) == ("shape", 3)
    assert shape.theory_variance == pytest.approx(1 / 400 / (special.polygamma(1, 3) - 1 / 3), 0.03)
    assert abs(shape.bias) < 4 * shape.bias_error


def test_a_negative_binomials_size_has_them_too(responses, fitted):
    fit = fitted(responses, "n ~ 1", family="negative-binomial")
    process = DataGeneratingProcess(fit, SimulationPlan({"Intercept": np.log(6), "size": 2}))
    below, here, above = (
        stats.nbinom.logpmf(np.arange(200), size, size / (size + 6)) for size in (1.999, 2, 2.001)
    )
    information = 60 * np.exp(here) @ ((above - below) / 0.002) ** 2
    assert (process.theory[-1] ** 2).sum() == pytest.approx(1 / information, 0.03)


def test_any_data_set_can_be_drawn_again(study, fitted):
    tally = tally_of(fitted(study, "y ~ x"), rows=6000, draws=70)
    x = study.x.to_numpy()[tally.process.table_rows]
    for index in (0, 32, 33, 69):
        assert_allclose(np.polyfit(x, tally.responses(index), 1)[::-1], tally.estimates[index])


def test_theory_is_sigma_squared_times_the_inverse_of_the_cross_products(study, fitted):
    process = DataGeneratingProcess(fitted(study, "y ~ x + z"), SimulationPlan(noise_sd=3))
    expected = 9 * smf.ols("y ~ x + z", study).fit().normalized_cov_params
    assert_allclose(process.theory @ process.theory.T, expected)


@pytest.mark.parametrize("slope", [0, 0.3])
def test_the_rejection_rate_is_the_power_of_the_t_test(line, fitted, slope):
    tally = tally_of(fitted(line, "y ~ x"), truth={"x": slope}, noise_sd=1, draws=20_000)
    one, critical = tally.findings()[1], stats.t.ppf(0.975, 4)
    shifted = stats.nct(4, slope * np.std(line["x"]) * np.sqrt(6))
    power = shifted.sf(critical) + shifted.cdf(-critical)
    assert abs(one.rejection_rate - power) < 4 * one.rejection_rate_error


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"covariance": "hc3"}, {"loss": "likelihood"}, {"sigma": "w"}]
)
def test_refitting_at_once_equals_fitting_each_drawn_table(study, fitted, options):
    process = DataGeneratingProcess(
        fitted(study, "y ~ x + g", level=0.6, **options), SimulationPlan(rows=15, draws=25)
    )
    *_, tally = tallies(process, Progress())
    drawn = process.draw(25, np.random.default_rng([process.spec.seed, 0]))
    for y, estimates, low, high, _ in zip(drawn, *tally.outcomes, strict=True):
        own = wald_estimates(fit_table(*process.document_of(y)))[:4]
        assert_allclose([one.estimate for one in own], estimates, rtol=1e-8)
        assert_allclose([(one.ci_low, one.ci_high) for one in own], np.c_[low, high], rtol=1e-8)


def test_variance_grows_with_the_noise_and_falls_with_the_rows(line, fitted):
    process = DataGeneratingProcess(fitted(line, "y ~ x"), SimulationPlan())
    base, points = (process.theory[1] ** 2).sum(), list(sweep(process, Progress()))
    assert {point.varied for point in points} == {"rows", "noise_variance"}
    for varied, factor, (_, slope) in points:
        expected = base / factor if varied == "rows" else base * factor
        assert abs(slope.variance - expected) < 4 * slope.variance_error


@pytest.mark.parametrize(
    ("model", "options", "plan", "message"),
    [
        ("log_likelihood = log(r) - r*x", {}, {}, "how to draw"),
        ("y ~ x", {}, {"truth": {"X": 1}}, "no parameter X"),
        ("y ~ x", {}, {"rows": 10**7}, "from 2 to"),
        ("y ~ x + g", {}, {"rows": 2}, "more rows"),
        ("x ~ gamma()", {}, {"truth": {"rate": -1}}, "positive"),
        ("n ~ x", {"family": "poisson"}, {"noise_sd": 2}, "only for Gaussian"),
        ("y ~ x", {"method": "gd", "max_steps": 1}, {}, "converged"),
    ],
)
def test_what_cannot_be_drawn_is_refused(responses, fitted, model, options, plan, message):
    with pytest.raises(InputError, match=message):
        tally_of(fitted(responses, model, **options), **plan)


def test_the_command_gives_the_same_findings(study, fitted, tmp_path, capsys):
    study.to_csv(path := tmp_path / "study.csv", index=False)
    words = ["simulate", str(path), "y ~ x", "--truth", "x=0", "--rows", "30", "--noise-sd", "2"]
    assert main([*words, "--sweep", "--output", str(tmp_path / "out.json")]) == 0
    report = json.loads((tmp_path / "out.json").read_text())
    expected = tally_of(fitted(study, "y ~ x"), truth={"x": 0}, rows=30, noise_sd=2).findings()
    assert report["parameters"] == [one._asdict() for one in expected]
    assert len(report["sweep"]) == 10
    assert main(words) == 0
    assert "2,000 data sets of 30 rows, σ = 2." in capsys.readouterr().out
    assert main([*words, "--output", str(path)]) == 2
