"""The joint confidence region, against tests that are computed by other libraries."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, stats

from regstudio.charts.chart import Line
from regstudio.charts.region import ConfidenceRegion
from regstudio.feedback.progress import Progress
from regstudio.studies.surface import Surface

CHI_SQUARE = stats.chi2.ppf(0.9, 2)


@pytest.fixture
def region(trial, fitted):
    """Some points of the finest outline at 90%, as [point, axis], and the caption's words."""

    def outline(model, axes, refitting, standardized=False, **options):
        units = "standardized" if standardized else "own"
        surface = Surface(fitted(trial, model, level=0.9, **options), axes, refitting, units)
        found = ConfidenceRegion.of(surface)
        line = found.outline(121, Progress())
        points = np.column_stack([line.x, line.y])
        points = points[np.isfinite(line.x)]
        assert_allclose(points[0], points[-1])
        if standardized:
            points = [surface.parameters_at(*one)[0][surface.indices] for one in points[::12]]
            return np.array(points), found.remark
        return points[::12], found.remark

    return outline


def test_with_the_rest_reoptimized_it_is_where_the_f_test_just_rejects(trial, region):
    points, remark = region("y ~ x + z", ["x", "z"], True)
    oracle = smf.ols("y ~ x + z", trial).fit()
    assert_allclose([oracle.f_test((np.eye(3)[1:], one)).pvalue for one in points], 0.1)
    assert remark == "dashed: 90% region"


def test_with_the_rest_held_it_is_a_contour_of_the_held_rss(trial, region):
    points, remark = region("y ~ x + z", ["x", "z"], False)
    oracle = smf.ols("y ~ x + z", trial).fit()
    rest = trial.y - oracle.params.Intercept
    rss = [np.sum((rest - b * trial.x - c * trial.z) ** 2) for b, c in points]
    assert_allclose(rss, oracle.ssr + 2 * oracle.scale * stats.f.ppf(0.9, 2, 77))
    assert remark == "dashed: 90% region if the rest were known"


@pytest.mark.parametrize("refitting", [False, True])
def test_a_curves_region_bends_with_its_rss(trial, region, refitting):
    def curve(x, a, k, c):
        return a * np.exp(-k * x) + c

    best, _ = optimize.curve_fit(curve, trial.x, trial.decay, [9, 0.4, 0], xtol=1e-14, ftol=1e-14)
    least = np.sum((trial.decay - curve(trial.x, *best)) ** 2)
    points, _ = region("decay = a*exp(-k*x) + c", ["a", "k"], refitting)
    for a, k in points:
        rest = trial.decay - curve(trial.x, a, k, 0)
        rss = np.sum((rest - (rest.mean() if refitting else best[2])) ** 2)
        assert (rss / least - 1) * 77 / 2 == pytest.approx(stats.f.ppf(0.9, 2, 77), rel=0.01)


@pytest.mark.parametrize("refitting", [False, True])
def test_a_likelihoods_region_is_where_the_ratio_test_just_rejects(trial, region, refitting):
    oracle = smf.poisson("n ~ x + z", trial).fit(disp=False)
    points, _ = region("n ~ x + z", ["x", "z"], refitting, family="poisson")
    for b, c in points:
        shape = np.exp(b * trial.x + c * trial.z)
        size = trial.n.sum() / shape.sum() if refitting else np.exp(oracle.params.Intercept)
        ratio = 2 * (oracle.llf - stats.poisson.logpmf(trial.n, size * shape).sum())
        assert ratio == pytest.approx(CHI_SQUARE, rel=0.01)


@pytest.mark.parametrize("refitting", [False, True])
def test_a_gaussian_likelihood_holds_or_refits_its_sigma(trial, region, refitting):
    least = smf.ols("y ~ x", trial).fit().ssr
    points, remark = region("y ~ x", ["Intercept", "x"], refitting, loss="likelihood")
    assert remark.endswith("if the rest were known") != refitting
    shares = np.array([np.sum((trial.y - a - b * trial.x) ** 2) for a, b in points]) / least
    assert_allclose(80 * (np.log(shares) if refitting else shares - 1), CHI_SQUARE, rtol=0.01)


@pytest.mark.parametrize("standardized", [False, True])
def test_a_distributions_region_is_the_same_in_either_units(trial, region, standardized):
    points, _ = region("time ~ normal()", ["mean", "sd"], False, standardized)
    best = stats.norm.logpdf(trial.time, *stats.norm.fit(trial.time)).sum()
    ratios = [2 * (best - stats.norm.logpdf(trial.time, *one).sum()) for one in points]
    assert_allclose(ratios, CHI_SQUARE, rtol=0.01)


@pytest.mark.parametrize("refitting", [False, True])
def test_robust_errors_give_walds_ellipse_and_say_so(trial, region, refitting):
    points, remark = region("wild ~ x + z", ["x", "z"], refitting, covariance="hc1")
    oracle = smf.ols("wild ~ x + z", trial).fit(cov_type="HC1")
    covariance = oracle.cov_params().to_numpy()[1:, 1:]
    if not refitting:
        known = trial.assign(wild=trial.wild - oracle.params.Intercept)
        covariance = smf.ols("wild ~ x + z - 1", known).fit(cov_type="HC0").cov_params() * 80 / 77
    offsets = points - oracle.params.to_numpy()[1:]
    distances = np.sum(offsets @ np.linalg.inv(covariance) * offsets, axis=1)
    assert_allclose(distances, 2 * stats.f.ppf(0.9, 2, 77))
    assert "by the robust errors" in remark


@pytest.mark.parametrize("rest", ["held", "refit"])
def test_the_plot_draws_the_region_of_its_own_surface(trial, chart, layers, rest):
    drawn = chart(trial, "n ~ x + z", "surface", {"family": "poisson"}, x="x", y="z", rest=rest)
    (outline,) = layers(drawn, Line, dashed=True)
    covariance = np.array(smf.poisson("n ~ x + z", trial).fit(disp=False).cov_params())
    if rest == "held":
        covariance[1:, 1:] = np.linalg.inv(np.linalg.inv(covariance)[1:, 1:])
    reach = np.sqrt(covariance[1, 1] * stats.chi2.ppf(0.95, 2))
    assert np.nanmax(outline.x) - np.nanmin(outline.x) == pytest.approx(2 * reach, rel=0.03)
    assert drawn.caption.endswith("if the rest were known") == (rest == "held")
