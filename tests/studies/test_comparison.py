import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.studies.comparison import compare
from regstudio.studies.nesting import Nesting, nesting
from regstudio.studies.validation import cross_validated


@pytest.fixture
def result(study):
    random = np.random.default_rng(5)
    study["u"] = (
        5 * np.exp(-0.9 * study.x) + 3 * np.exp(-0.1 * study.x) + random.normal(0, 0.02, 60)
    )
    study["n"], study["year"] = random.poisson(np.exp(0.3 * study.x)), study.x + 2000
    table = from_frame(study)
    return lambda model, **options: analyze(table, FitSpec(model, **options))


def standings(*results):
    return compare({str(number): one for number, one in enumerate(results)}, Progress())


def test_criteria_weights_and_the_f_test(result, study):
    models = ["y ~ x", "y ~ x + z + g", "y ~ x + z + g + w", "y ~ z"]
    found, fits = standings(*map(result, models)), [smf.ols(one, study).fit() for one in models]
    sizes, likelihoods = (
        np.array([fit.df_model + 2 for fit in fits]),
        np.array([fit.llf for fit in fits]),
    )
    aicc = -2 * likelihoods + 2 * sizes * 60 / (60 - sizes - 1)
    for key, values in (("aicc", aicc), ("bic", -2 * likelihoods + sizes * np.log(60))):
        assert [getattr(one, key) for one in found] == pytest.approx(values)
        weights = np.exp(-values / 2) / np.exp(-values / 2).sum()
        assert [getattr(one, f"{key}_weight") for one in found] == pytest.approx(weights)
    assert [one.against for one in found] == [None, "0", "1", None]
    assert found[2].test.p_value == pytest.approx(fits[2].compare_f_test(fits[1])[1])


@pytest.mark.parametrize(
    ("model", "rival", "repeat", "options"),
    [
        ("y ~ x", "y ~ x + w", "y = a + b*year", {}),
        ("y ~ x", "y ~ x + w", "y ~ x + I(2*x)", {"by": "h"}),
        ("g ~ x", "g ~ z", "g ~ year", {"family": "multinomial"}),
        ("w ~ gamma()", "w ~ weibull()", "w ~ gamma( )", {}),
    ],
)
def test_a_repeated_fit_takes_no_weight_from_the_others(result, model, rival, repeat, options):
    *found, repeated = standings(*(result(one, **options) for one in (model, rival, repeat)))
    for key in ("aicc", "bic"):
        odds = np.exp((getattr(found[0], key) - getattr(found[1], key)) / 2)
        weights = [getattr(one, f"{key}_weight") for one in (*found, repeated)]
        assert weights == pytest.approx([1 / (1 + odds), odds / (1 + odds), np.nan], nan_ok=True)
    assert "the same fit as 0" in repeated.remark


def test_two_models_that_only_tie_both_have_a_weight():
    table = from_frame({"a": [0, 0, 1, 1] * 2, "b": [0, 1] * 4, "y": [0, 2, 2, 4, 1, 3, 3, 5]})
    found = standings(*(analyze(table, FitSpec(model)) for model in ("y ~ a", "y ~ b")))
    assert [one.aicc_weight for one in found] == pytest.approx([0.5, 0.5])


def test_the_likelihood_ratio(result, study):
    models = ["n ~ x", "n ~ x + g"]
    small, large = (smf.glm(one, study, family=sm.families.Poisson()).fit() for one in models)
    _, found = standings(*(result(one, family="poisson") for one in models))
    assert found.test.p_value == pytest.approx(stats.chi2.sf(2 * (large.llf - small.llf), 2))


@pytest.mark.parametrize(("larger", "extra"), [("m ~ x", 0), ("m ~ x + z", 1)])
def test_poisson_lies_on_the_boundary_of_the_negative_binomial(study, larger, extra):
    random = np.random.default_rng(1)
    study["m"] = random.poisson(np.exp(0.3 * study.x) * random.gamma(15, 1 / 15, 60))
    table = from_frame(study)
    _, found = standings(
        analyze(table, FitSpec("m ~ x", family="poisson")),
        analyze(table, FitSpec(larger, family="negative-binomial")),
    )
    small = smf.poisson("m ~ x", study).fit(disp=0)
    ratio = 2 * (smf.negativebinomial(larger, study).fit(disp=0, maxiter=200).llf - small.llf)
    tails = stats.chi2.sf(ratio, extra + 1) + (stats.chi2.sf(ratio, extra) if extra else 0)
    assert (found.against, found.test.df) == ("0", extra + 1)
    assert (found.test.statistic, found.test.p_value) == pytest.approx((ratio, tails / 2), rel=1e-4)


def test_the_boundary_test_of_distributions_has_a_size_for_each_group(study):
    study["m"] = np.random.default_rng(2).negative_binomial(12, 0.6, 60)
    table = from_frame(study)
    models = ("m ~ poisson()", "m ~ negative_binomial()")
    _, found = standings(*(analyze(table, FitSpec(model, by="h")) for model in models))
    ratio = 0
    for _, rows in study.groupby("h"):
        small = smf.poisson("m ~ 1", rows).fit(disp=0)
        ratio += 2 * (smf.negativebinomial("m ~ 1", rows).fit(disp=0).llf - small.llf)
    expected = stats.chi2.sf(ratio, 1) / 2 + stats.chi2.sf(ratio, 2) / 4
    assert (found.test.statistic, found.test.p_value) == pytest.approx((ratio, expected), rel=1e-3)


def test_counts_that_vary_too_little_are_no_evidence_against_poisson(study):
    study["m"] = np.exp(0.3 * study.x).round()
    table = from_frame(study)
    poisson = analyze(table, FitSpec("m ~ x", family="poisson"))
    _, found = standings(poisson, analyze(table, FitSpec("m ~ x", family="negative-binomial")))
    assert (found.test.statistic, found.test.p_value) == (0, 1)
    for model, options in (("m ~ z + w", {}), ("m ~ x + z", {"fix": {"size": 3}})):
        other = analyze(table, FitSpec(model, family="negative-binomial", **options))
        assert standings(poisson, other)[1].test is None


DECAY, BINOMIAL = "u = a*exp(-k*x)", {"family": "binomial"}


@pytest.mark.parametrize(
    ("smaller", "larger", "expected"),
    [
        (("y ~ year", {}), ("y ~ poly(year, 4)", {}), "REGULAR"),
        (("y ~ I(x + z)", {}), ("y ~ x + z", {}), "REGULAR"),
        (("y ~ log(x)", {}), ("y ~ poly(x, 5)", {}), "NONE"),
        (("y ~ x", {}), ("y = a + b*x + c*z", {}), "REGULAR"),
        (("y ~ x", {}), ("y ~ x", {"by": "g"}), "REGULAR"),
        (("y ~ x", {"by": "h"}), ("y ~ x", {"by": "g"}), "NONE"),
        (("y ~ x", {}), ("y ~ x + z", {"weights": "w"}), "NONE"),
        (("y ~ x", {}), ("y ~ x + z", {"fix": {"z": -0.3}}), "NONE"),
        ((DECAY, {}), (DECAY + " + c", {}), "REGULAR"),
        ((DECAY, {"fix": {"k": 0.2}}), (DECAY, {}), "REGULAR"),
        ((DECAY, {"by": "g", "shared": ("k",)}), (DECAY, {"by": "g"}), "REGULAR"),
        ((DECAY, {}), (DECAY + " + b*exp(-m*x)", {}), "AT_AN_EDGE"),
        ((DECAY, {}), (DECAY + " + c", {"bounds": {"c": (0, None)}}), "AT_AN_EDGE"),
        ((DECAY, {}), ("u = a*x^b + c", {}), "NONE"),
        (("h ~ x", BINOMIAL), ("h ~ x + z", {**BINOMIAL, "event": "no"}), "REGULAR"),
        (("h ~ x", BINOMIAL), ("h ~ x + z", {**BINOMIAL, "link": "probit"}), "NONE"),
        (("u ~ exponential()", {}), ("u ~ gamma()", {}), "REGULAR"),
        (("u ~ exponential()", {}), ("u ~ lognormal()", {}), "NONE"),
    ],
    ids=str,
)
def test_what_is_nested(result, smaller, larger, expected):
    pair = (result(model, **options) for model, options in (smaller, larger))
    assert nesting(*pair, Progress()) is Nesting[expected]


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        ("log(n + 1) ~ x", {}, "its response is log(n + 1), not n"),
        ("n ~ x", {"where": "x > 2"}, "other rows"),
        ("n ~ x", {"family": "poisson"}, "cannot be compared with a density"),
        ("n ~ x", {"method": "gd", "max_steps": 2}, "not converged"),
        ("n ~ x", {"family": "poisson", "loss": "mse"}, "no likelihood"),
        ("log_likelihood = log(r) - r*n", {}, "typed likelihood"),
    ],
)
def test_unlike_fits_are_not_ranked(result, model, options, reason):
    odd, *alike = standings(result(model, **options), result("n ~ x"), result("n ~ x + z"))
    assert reason in odd.remark and np.isnan(odd.aicc_weight) and odd.test is None
    assert sum(one.aicc_weight for one in alike) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "formula"),
    [({}, "y ~ x"), ({"by": "h"}, "y ~ h*x"), ({"by": "h", "shared": ("x",)}, "y ~ h + x")],
)
def test_cross_validation(result, study, options, formula):
    order = np.random.default_rng(3).permutation(60)
    held = (study.iloc[order[fold::10]] for fold in range(10))
    errors = [one.y - smf.ols(formula, study.drop(one.index)).fit().predict(one) for one in held]
    assert cross_validated(result("y ~ x", **options), 3, Progress()) == pytest.approx(
        np.mean(np.square(errors))
    )


@pytest.mark.parametrize("first", [[0, 6, 1], [3, 4, -3]])
def test_a_curve_is_cross_validated_though_one_fold_leaves_a_rate_open(first):
    t = np.array([0.3, 0.6, 1, 2, 3, 5, 7, 9, 12, 24])
    y = 9 * (np.exp(-0.1 * t) - np.exp(-8 * t)) + np.array([*first, -1, 1, -2, 1, 0, -1, 1]) / 10
    curve = analyze(from_frame({"t": t, "y": y}), FitSpec("y = oral_dose(t, 4)"))
    assert curve.statistics["mse"] < standings(curve)[0].cv_mse < 0.3


def test_a_missing_cross_validated_error_is_explained():
    table = from_frame({"y": np.sin(np.arange(12)), "g": ["a"] * 11 + ["b"]})
    (row,) = standings(analyze(table, FitSpec("y ~ g")))
    assert np.isnan(row.cv_mse)
    assert row.remark.startswith("Not cross-validated")


def test_other_noise_with_fewer_parameters_is_ranked_but_not_tested(result):
    gamma, gaussian = standings(result("u ~ x", family="gamma"), result("u ~ x + z"))
    assert gamma.aicc_weight + gaussian.aicc_weight == pytest.approx(1)
    assert gaussian.test is None


def test_weights_made_from_y_are_ranked_only_against_the_same(result):
    by_y = [result(model, weights="1/u^2") for model in ("u ~ x", "u ~ x + z")]
    found = standings(result("u ~ x"), result("u ~ x", weights="w"), *by_y)
    assert [one.comparison_set for one in found] == [1, 1, 2, 2]
    assert "made from Y" in found[2].remark and "CV" not in found[2].remark


def test_an_error_of_other_data_is_not_offered_for_comparison(result):
    _, logged, unranked = standings(
        result("n ~ x", family="poisson"),
        result("log(n + 1) ~ x"),
        result("n ~ x", family="poisson", loss="mse", where="x < 5"),
    )
    assert logged.remark.endswith("Nor can their CV errors be compared.")
    assert "CV error cannot be compared with that of 0: it uses other rows" in unranked.remark
    assert unranked.parameters == 3  # any fit by least squares counts its residual variance


def test_folds_that_keep_the_weights_of_the_whole_fit_say_so(result):
    plain, following = standings(result("u ~ x"), result("u ~ x", weights="1/fitted()^2"))
    assert "keep the weights of the whole fit" in following.remark
    assert "weights" not in plain.remark
