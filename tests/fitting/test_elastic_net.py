"""Ridge, lasso and elastic net, against scikit-learn and the conditions for a minimum."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import ElasticNet, LogisticRegression, PoissonRegressor, Ridge

import regstudio
from regstudio.feedback.errors import MendableError
from regstudio.feedback.progress import Progress
from regstudio.fitting.report import result_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.solving.cross_validation import coefficient_path, folds_of, strengths_of
from regstudio.optimizers.registry import OPTIMIZERS


def table(seed, rows=40, columns=6):
    """Correlated columns in units of their own, of which only the first three matter."""
    random = np.random.default_rng(seed)
    z = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    x = (z + random.normal(0, 5, columns)) * 10 ** random.uniform(-3, 3, columns)
    score = z[:, :3] @ [1, -0.7, 0.4]
    data = pd.DataFrame(x).add_prefix("x")
    return data, score, random


def estimates(result):
    return np.array([one["estimate"] for one in result.to_dict()["parameters"]])


def by_scikit_learn(oracle, x, y, weights=None):
    """The oracle's fit to the standardized columns, in the columns' own units."""
    x = np.asarray(x, float)
    mean = np.average(x, axis=0, weights=weights)
    sd = np.sqrt(np.average((x - mean) ** 2, axis=0, weights=weights))
    oracle.fit((x - mean) / sd, y, sample_weight=weights)
    slopes = np.ravel(oracle.coef_) / sd
    return np.append(oracle.intercept_ - slopes @ mean, slopes)


def net(strength, l1_ratio, rows):
    if l1_ratio == 0:
        return Ridge(strength * rows)
    return ElasticNet(strength, l1_ratio=l1_ratio, tol=1e-13, max_iter=10**6)


@pytest.mark.parametrize("seed", range(12))
def test_least_squares_is_scikit_learns_with_its_zeros(seed):
    data, score, random = table(seed, *[(40, 6), (15, 30)][seed % 2])
    y = score + random.normal(size=len(data))
    l1_ratio = [0, 0.4, 1][seed % 3]
    strength = 10 ** random.uniform(-1.5, 0)
    weights = random.uniform(1, 9, len(data)) if seed > 5 else np.ones(len(data))
    options = {"penalty": "elastic-net", "strength": strength, "l1_ratio": l1_ratio}
    result = regstudio.fit(data.assign(y=y, w=weights), "y ~ .", weights="w", **options)
    expected = by_scikit_learn(net(strength, l1_ratio, weights.sum()), data, y, weights)
    assert result.to_dict()["status"] == "converged"
    assert_allclose(estimates(result), expected, rtol=1e-7, atol=0)


@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
def test_a_logistic_fit_is_scikit_learns(l1_ratio):
    data, score, random = table(1, 80)
    y = (score + random.logistic(size=80) > 0).astype(float)
    oracle = LogisticRegression(
        C=1 / (80 * 0.03), l1_ratio=l1_ratio, solver="saga", tol=1e-12, max_iter=10**5
    )
    options = {"penalty": "elastic-net", "strength": 0.03, "l1_ratio": l1_ratio}
    result = regstudio.fit(data.assign(y=y), "y ~ .", family="binomial", **options)
    assert_allclose(estimates(result), by_scikit_learn(oracle, data, y), rtol=1e-6, atol=0)


def test_rates_with_an_offset_and_a_category_are_scikit_learns():
    data, score, random = table(2, 60, 3)
    time = random.uniform(1, 5, 60)
    data["g"] = random.choice(["a", "b", "c"], 60)
    counts = random.poisson(time * np.exp(score / 2))
    result = regstudio.fit(
        data.assign(n=counts, t=time),
        "n ~ x0 + x1 + x2 + g + offset(log(t))",
        family="poisson",
        penalty="ridge",
        strength=0.2,
    )
    x = pd.get_dummies(data, drop_first=True, dtype=float)
    oracle = PoissonRegressor(alpha=0.2 * 60 / time.sum(), solver="newton-cholesky", tol=1e-12)
    oracle.fit((x - x.mean()) / x.std(ddof=0), counts / time, sample_weight=time)
    assert_allclose(estimates(result)[1:], oracle.coef_ / x.std(ddof=0), rtol=1e-7)


@pytest.mark.parametrize(
    ("family", "strength"),
    [("negative-binomial", 0.1), ("gamma", 0.1), ("student-t", 0.04), ("weibull", 0.1)],
)
def test_no_move_improves_a_lasso_of_a_family_with_noise(fitted, family, strength):
    data, score, random = table(3, 60)
    y = random.negative_binomial(3, 3 / (3 + np.exp(2 + score / 2))) + 1
    fit = fitted(data.assign(y=y), "y ~ .", family=family, penalty="lasso", strength=strength)
    theta = fit.best_theta
    scales = np.zeros(len(theta))
    scales[1:7] = data.std(ddof=0)

    def loss(theta):
        return -fit.model.log_likelihood.values(theta).mean() + strength * scales @ np.abs(theta)

    moves = np.diag(1e-4 / np.where(scales > 0, scales, 1))
    assert fit.converged
    assert 0 < np.count_nonzero(theta == 0) < 6
    assert min(loss(theta + move) for move in np.vstack([moves, -moves])) > loss(theta) - 1e-12


@pytest.mark.parametrize("method", OPTIMIZERS)
def test_an_optimizer_reaches_a_lassos_zeros_or_is_refused(method):
    data, score, random = table(4)
    y = score + random.normal(size=40)
    options = {"penalty": "lasso", "strength": 0.3, "method": method, "start": {"x4": 1.0}}
    if not OPTIMIZERS[method].suits_l1:
        with pytest.raises(regstudio.InputError, match="corner"):
            regstudio.fit(data.assign(y=y), "y ~ .", **options)
        return
    expected = by_scikit_learn(net(0.3, 1, 40), data, y)
    assert expected[5] == 0
    result = regstudio.fit(data.assign(y=y), "y ~ .", **options)
    assert_allclose(estimates(result), expected, rtol=1e-6, atol=0)


def test_a_step_of_descent_is_the_textbooks_soft_threshold(fitted):
    data, score, _ = table(5)
    options = {"method": "gd", "learning_rate": 0.1, "max_steps": 1}
    fit = fitted(data.assign(y=score), "y ~ .", penalty="lasso", strength=0.4, **options)
    z = ((data - data.mean()) / data.std(ddof=0)).to_numpy()
    plain = 0.1 * 2 * z.T @ score / 40  # the loss is the MSE, and so twice the penalty
    expected = np.sign(plain) * np.maximum(np.abs(plain) - 0.1 * 2 * 0.4, 0)
    assert_allclose(fit.path[1, 1:] * data.std(ddof=0), expected, rtol=1e-9, atol=0)


def test_a_lasso_bounded_at_zero_is_scikit_learns_positive_one():
    data, score, _ = table(6)
    bounds = dict.fromkeys(data, (0, None))
    result = regstudio.fit(
        data.assign(y=score), "y ~ .", penalty="lasso", strength=0.02, bounds=bounds
    )
    oracle = net(0.02, 1, 40).set_params(positive=True)
    assert_allclose(estimates(result), by_scikit_learn(oracle, data, score), rtol=1e-7, atol=0)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_repeated_and_constant_columns_do_no_harm(penalty):
    data, score, random = table(7)
    data = data.assign(twin=2 * data.x0, same=0.1, y=score + random.normal(size=40))
    result = regstudio.fit(data, "y ~ .", penalty=penalty)
    found = result.parameters.estimate
    assert result.to_dict()["status"] == "converged"
    assert found["same"] == 0
    assert found["x0"] * found["twin"] >= 0


@pytest.mark.parametrize(("l1_ratio", "columns"), [(1, 6), (1, 45), (0.5, 6), (0, 45)])
def test_cross_validation_standardizes_inside_each_fold(fitted, l1_ratio, columns):
    data, score, random = table(8, 33, columns)
    y = score + random.normal(size=33)
    fit = fitted(data.assign(y=y), "y ~ .", penalty="elastic-net", l1_ratio=l1_ratio, seed=3)
    found = fit.model.cross_validation
    folds = folds_of(fit.frame, 3)
    assert len(found.strengths) == 100
    assert fit.model.elastic_net.strength == found.best <= found.one_se
    for index in (10, int(found.errors.argmin())):
        squares = np.empty(33)
        for test in (folds == fold for fold in range(10)):
            oracle = net(found.strengths[index], l1_ratio, np.sum(~test))
            theta = by_scikit_learn(oracle, data[~test], y[~test])
            squares[test] = (y[test] - theta[0] - data[test] @ theta[1:]) ** 2
        assert found.errors[index] == pytest.approx(squares.mean(), rel=1e-7)


def test_the_folds_of_classes_are_stratified_and_scored_by_log_loss(fitted):
    data, score, random = table(9, 60, 3)
    y = np.argsort(np.argsort(score + random.logistic(size=60))) >= 40
    fit = fitted(data.assign(y=1.0 * y), "y ~ .", family="binomial", penalty="ridge")
    found = fit.model.cross_validation
    folds = folds_of(fit.frame, 0)
    assert_array_equal(np.bincount(folds[y]), [2] * 10)
    losses = np.empty(60)
    for test in (folds == fold for fold in range(10)):
        oracle = LogisticRegression(C=1 / (54 * found.best), solver="newton-cholesky", tol=1e-10)
        theta = by_scikit_learn(oracle, data[~test], y[~test])
        losses[test] = np.logaddexp(0, (1 - 2 * y[test]) * (theta[0] + data[test] @ theta[1:]))
    assert found.errors.min() == pytest.approx(losses.mean(), rel=1e-3)


@pytest.mark.parametrize("columns", [8, 40])
def test_the_path_holds_the_fit_at_each_strength(fitted, columns):
    data, score, random = table(10, 25, columns)
    data["y"] = score + random.normal(size=25)
    fit = fitted(data, "y ~ .", penalty="lasso", strength=1)
    strengths = strengths_of(fit.model, Progress())
    path = coefficient_path(fit.model, Progress())
    assert not path[0, 1:].any()
    assert path[1, 1:].any()
    for index in (20, 60, 99):
        alone = fitted(data, "y ~ .", penalty="lasso", strength=strengths[index])
        assert_allclose(path[index], alone.best_theta, rtol=1e-6, atol=0)


def test_the_effective_df_is_the_trace_of_the_hat_matrix_and_counts_in_the_aic():
    data, score, random = table(11)
    data["y"] = score + random.normal(size=40)
    curvatures = np.linalg.eigvalsh(data.drop(columns="y").corr())
    ridge = regstudio.fit(data, "y ~ .", penalty="ridge", strength=0.5).statistics
    assert ridge["effective_df"] == pytest.approx(1 + np.sum(curvatures / (curvatures + 0.5)))
    assert ridge["aic"] == pytest.approx(2 * (ridge["effective_df"] + 1 - ridge["log_likelihood"]))
    lasso = regstudio.fit(data, "y ~ .", penalty="lasso", strength=0.3)
    assert lasso.statistics["effective_df"] == np.count_nonzero(estimates(lasso))


def test_a_result_has_no_inference_and_says_why(study):
    result = regstudio.fit(study, "y ~ x + z + g", penalty="lasso", derive={"r": "x/z"})
    content = result.to_dict()
    for one in content["parameters"] + content["derived"]:
        assert one["std_error"] is one["p_value"] is one["ci_low"] is None
    assert not [key for key in result.statistics if "p_value" in key]
    assert "penalized" in [note["code"] for note in content["notes"]]
    assert content["penalty"]["chosen_by"] == "cv"
    assert result.predict(study).drop(columns="fit").isna().all(axis=None)
    again = regstudio.fit(
        study, "y ~ x + z + g", penalty="lasso", strength=content["penalty"]["strength"]
    )
    assert_array_equal(estimates(again), estimates(result))


def test_heavy_shrinkage_raises_no_false_alarm(study):
    study = study.sort_values("x")
    content = regstudio.fit(study, "y ~ x + z + g", penalty="ridge", strength=20).to_dict()
    assert [note["code"] for note in content["notes"]] == ["penalized"]


def test_each_group_is_fitted_as_if_alone(study):
    together = regstudio.fit(study, "y ~ x + z", penalty="lasso", by="g")
    alone = regstudio.fit(study[study.g == "b"], "y ~ x + z", penalty="lasso")
    assert together.groups.strength["b"] == alone.statistics["strength"]
    assert together.parameters.estimate["x[b]"] == pytest.approx(alone.parameters.estimate["x"])


@pytest.mark.parametrize(
    ("model", "options", "code"),
    [
        ("x > 5 ~ x + z", {"family": "binomial"}, "separation"),
        ("y ~ x + I(2*x)", {}, "collinear"),
        ("y ~ z + near", {}, "near-collinear"),
    ],
)
def test_a_note_offers_a_penalty_that_mends_it(fitted, study, model, options, code):
    study["near"] = study.z + study.w / 10
    result = result_of(fitted(study, model, **options))
    (note,) = (note for note in result.notes if note.code == code)
    (remedy,) = (one for one in note.remedies if "penalty" in one.options)
    mended = result_of(fitted(study, model, **options, **remedy.options))
    assert mended.converged
    assert code not in [note.code for note in mended.notes]


def test_too_few_rows_offer_a_penalty():
    data, score, _ = table(12, 10, 20)
    with pytest.raises(MendableError, match="too few rows") as caught:
        regstudio.fit(data.assign(y=score), "y ~ .")
    result = regstudio.fit(data.assign(y=score), "y ~ .", **caught.value.remedy.options)
    assert result.to_dict()["status"] == "converged"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "y = a*x"}, "equation"),
        ({"model": "y ~ normal()"}, "distribution"),
        ({"penalty": "lassoo"}, "no penalty lassoo"),
        ({"strength": -1}, "must be cv"),
        ({"strength": "best"}, "must be cv"),
        ({"penalty": None, "strength": 1}, "needs a penalty"),
        ({"l1_ratio": 0.5}, "needs the elastic-net"),
        ({"penalty": "elastic-net", "l1_ratio": 2}, "from 0 to 1"),
        ({"intervals": "bootstrap"}, "no standard errors"),
        ({"covariance": "hc3"}, "no standard errors"),
        ({"method": "mle"}, "no σ"),
        ({"by": "g", "shared": ("x",)}, "shared"),
        ({"spread": "s*fitted()"}, "spread"),
    ],
)
def test_a_penalty_that_makes_no_sense_is_refused(options, reason):
    with pytest.raises(regstudio.InputError, match=reason):
        replace(FitSpec("y ~ x", penalty="ridge"), **options)


def test_what_cannot_be_shrunk_or_cross_validated_is_refused(study):
    with pytest.raises(regstudio.InputError, match="no coefficient"):
        regstudio.fit(study, "y ~ 1", penalty="ridge")
    with pytest.raises(regstudio.InputError, match="needs 4 rows, and has 3"):
        regstudio.fit(study[:3], "y ~ x", penalty="ridge")
