import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import regstudio
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.request.checks import LOSSES
from regstudio.fitting.request.spec import FitSpec
from regstudio.optimizers import trace
from regstudio.optimizers.registry import OPTIMIZERS

REQUESTS = [
    ("y ~ x + z", {}),
    ("y ~ x*g", {}),
    ("y ~ poly(x, 2) - 1", {}),
    ("log(y + 50) ~ sqrt(x)", {"weights": "w"}),
    ("y ~ x + g", {"sigma": "w"}),
    ("y ~ x + I(2*x)", {}),
    ("y ~ 1", {}),
]


@pytest.mark.parametrize("method", OPTIMIZERS)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("model", "options"), REQUESTS)
def test_every_optimizer_and_loss_arrives_where_ols_does(
    study, fitted, method, loss, model, options
):
    fit, exact = (
        fitted(study, model, method=method, loss=loss, **options),
        fitted(study, model, **options),
    )
    assert fit.converged
    assert_allclose(fit.path[-1, : exact.path.shape[1]], exact.path[-1], rtol=1e-6)
    assert method == "sgd" or np.diff(fit.trace.losses).max() < 1e-12


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("options", [{}, {"sigma": "w"}, {"weights": "w", "standardize": False}])
def test_derivatives_match_numerical_ones(study, fitted, loss, options):
    loss = fitted(study, "y ~ x + g", method="gd", loss=loss, max_steps=1, **options).loss
    point, moves = loss.start, np.eye(len(loss.start)) * 1e-5

    def slopes(function):
        return [(function(point + move) - function(point - move)) / 2e-5 for move in moves]

    assert_allclose(loss.gradient(point), slopes(loss.value), rtol=1e-6, atol=1e-8)
    assert_allclose(loss.hessian(point), slopes(loss.gradient), rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_descent_is_the_textbook_update_over_the_rows(study, standardize, intercept):
    x, y = study[["x", "z"]].to_numpy(), study.y.to_numpy()
    center = x.mean(0) if standardize and intercept else np.zeros(2)
    spread = x.std(0) if standardize else np.ones(2)
    design = np.column_stack([np.full(60, float(intercept)), (x - center) / spread])
    theta, rate = np.zeros(3), 1e-4
    for _ in range(25):
        theta = theta + 2 * rate / 60 * design.T @ (y - design @ theta)
    expected = [theta[0] - center @ (theta[1:] / spread), *(theta[1:] / spread)][1 - intercept :]
    result = regstudio.fit(
        study,
        f"y ~ {int(intercept)} + x + z",
        method="gd",
        standardize=standardize,
        learning_rate=rate,
        max_steps=25,
        start={"Intercept": 0} if intercept else {},
    )
    assert result.to_dict()["status"] == "max-steps"
    assert list(result.trace.index) == list(range(26))
    assert not result.trace.loc[0].any()
    assert_allclose(result.trace.loc[25], expected, rtol=1e-11)
    assert result.losses[25] == pytest.approx(np.mean((y - design @ theta) ** 2), rel=1e-12)


@pytest.mark.parametrize(
    "options", [{"method": "gd"}, {"method": "gd", "loss": "likelihood"}, {"method": "mle"}]
)
@pytest.mark.parametrize("seed", range(15))
def test_the_defaults_converge_in_any_units(seed, options, fitted):
    random = np.random.default_rng(seed)
    x = random.normal(size=30)
    y = x + random.normal(0, 10 ** random.uniform(-6, 1), 30)
    x, y = ((v + 10 ** random.uniform(-1, 6)) * 10 ** random.uniform(-12, 12) for v in (x, y))
    fit, exact = fitted({"x": x, "y": y}, "y ~ x", **options), fitted({"x": x, "y": y}, "y ~ x")
    assert fit.converged
    assert (3 if options["method"] == "mle" else 30) < fit.steps < 400
    assert (np.abs(fit.path[-1, :2] - exact.path[-1]) < 1e-3 * exact.uncertainty.std_errors).all()


def test_the_likelihood_has_its_own_errors(line, field):
    result, plain = regstudio.fit(line, "y ~ x", method="mle"), regstudio.fit(line, "y ~ x")
    sigma = np.sqrt(plain.to_dict()["statistics"]["mse"])
    assert field(result, "name") == ["Intercept", "x", "sigma"]
    assert field(result, "estimate")[2] == pytest.approx(sigma)
    errors = [*np.multiply(field(plain, "std_error"), np.sqrt(4 / 6)), sigma / np.sqrt(12)]
    assert_allclose(field(result, "std_error"), errors)
    z = field(result, "statistic")[0]
    assert field(result, "p_value")[0] == pytest.approx(2 * stats.norm.sf(z))
    assert -6 * result.losses.iloc[-1] == pytest.approx(
        plain.to_dict()["statistics"]["log_likelihood"]
    )


def test_a_column_called_sigma_keeps_its_name(line, field):
    result = regstudio.fit({"sigma": line["x"], "y": line["y"]}, "y ~ sigma", method="mle")
    assert field(result, "name") == ["Intercept", "sigma", "noise_sigma"]


def test_the_stable_limit_is_two_over_the_largest_curvature(line, field, notes):
    design = np.column_stack([np.ones(6), line["x"]])
    limit = 2 / np.linalg.eigvalsh(2 / 6 * design.T @ design)[-1]
    under, over = (
        regstudio.fit(line, "y ~ x", method="gd", standardize=False, learning_rate=limit * share)
        for share in (0.99, 1.01)
    )
    assert (under.to_dict()["status"], over.to_dict()["status"]) == ("converged", "diverged")
    assert str(limit)[:6] in notes(over)["diverged"]
    assert field(over, "std_error") == [None, None]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("rate", [1e-300, 1.0, 50, 1e300])
def test_a_hopeless_rate_is_a_result_and_never_converged(line, loss, rate):
    result = regstudio.fit(
        line, "y ~ x", method="gd", loss=loss, learning_rate=rate, max_steps=2000
    )
    assert result.to_dict()["status"] in ("diverged", "stalled", "max-steps")
    assert "automatic" in repr(result) or "stable" in repr(result)


def test_a_perfect_fit_has_no_tests_and_no_maximum_likelihood(field, notes):
    data = {"x": [0.1, 0.2, 0.3, 0.7], "y": [0.3, 0.6, 0.9, 2.1]}
    for method in ("ols", "gd"):
        result = regstudio.fit(data, "y ~ x", method=method)
        assert result.to_dict()["status"] == "converged"
        assert field(result, "p_value") == [None, None]
        assert "perfect-fit" in notes(result)
    result = regstudio.fit(data, "y ~ x", method="mle")
    assert result.to_dict()["status"] == "no-optimum"
    assert field(result, "estimate") == pytest.approx([0, 3, 0])


def test_a_long_trace_keeps_its_early_steps_and_its_last(line, monkeypatch):
    monkeypatch.setattr(trace, "DENSE_STEPS", 50)
    result = regstudio.fit(line, "y ~ x", method="gd", learning_rate=1e-6, max_steps=5001)
    steps = list(result.trace.index)
    assert steps[:100] == list(range(100))
    assert steps[-1] == 5001
    assert len(steps) < 400


def test_a_cancelled_run_is_a_result(line):
    class CancelsAtStepFive(Progress):
        def report(self, label, fraction=None):
            self.cancelled = label == "Step 5"
            super().report(label, fraction)

    fit = fit_table(from_frame(line), FitSpec("y ~ x", "gd"), progress=CancelsAtStepFive())
    assert (fit.status, fit.steps, fit.uncertainty) == ("cancelled", 5, None)
