"""Many starts where the minimum is the floor of a trough."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from regstudio.export.runs import minima_sheet
from regstudio.feedback.progress import Progress
from regstudio.studies.minima import find_minima

HALF = "y ~ x + I(x/2)"


def found(fit, method="gd", count=5):
    *_, minima = find_minima(fit, method, count, Progress())
    assert not minima.lost and len(minima.basins) == 1
    return minima


@pytest.mark.parametrize(
    ("method", "options"),
    [("gd", {}), ("newton", {}), ("gd", {"loss": "likelihood"})],
)
def test_descents_end_at_different_places_with_one_loss(study, fitted, method, options):
    peer = smf.ols("y ~ x", study).fit()
    rows = np.array(minima_sheet(found(fitted(study, HALF, **options), method)).cells[1:])
    _, counts, losses, intercept, whole, half = rows.T[:6]
    assert counts.tolist() == [1] * 5
    assert_allclose(losses, -peer.llf / len(study) if options else np.mean(peer.resid**2))
    assert_allclose(intercept, peer.params.Intercept, rtol=1e-6)
    assert_allclose(whole + half / 2, peer.params.x, rtol=1e-6)
    assert np.diff(np.sort(half)).min() > 1e-3 * abs(peer.params.x)


def test_the_paths_are_the_textbooks_descent_with_every_column(study, fitted):
    fit = fitted(study, HALF, method="gd", standardize=False, learning_rate=0.01)
    x = np.column_stack([np.ones(len(study)), study.x, study.x / 2])
    for descent in found(fit).basins[0]:
        start, second, *_, end = descent.path
        residuals = study.y - x @ start
        assert_allclose(second, start + 0.01 * 2 * x.T @ residuals / len(study))
        # Descent converges to the minimum that is nearest to its start.
        assert_allclose(end, start + np.linalg.pinv(x) @ residuals)


def test_a_logistic_fit_with_two_redundant_columns_has_a_floor_too(responses, fitted):
    fit = fitted(responses, "hit ~ x + z + I(x + z) + I(3 - z)", family="binomial")
    peer = smf.glm("hit ~ x + z", responses, family=sm.families.Binomial()).fit()
    x, z = responses.x, responses.z
    design = np.column_stack([np.ones(len(x)), x, z, x + z, 3 - z])
    ends = np.array([descent.path[-1] for descent, _ in found(fit).ends])
    assert_allclose(ends @ design.T, [peer.model.exog @ peer.params] * 5, atol=1e-6)
    assert np.linalg.matrix_rank(ends - ends[0], tol=1e-4) == 2


def test_an_equation_that_determines_only_a_product_lists_each_end(study, fitted):
    minima = found(fitted(study, "y = c + a*b*x"), "lm")
    products = [np.prod(descent.path[-1, 1:]) for descent, _ in minima.ends]
    assert_allclose(products, [smf.ols("y ~ x", study).fit().params.x] * 5, rtol=1e-5)


def test_a_bowl_has_one_end(study, fitted):
    assert [count for _, count in found(fitted(study, "y ~ x")).ends] == [5]
