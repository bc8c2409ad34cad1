"""The matrices of the working."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from regstudio.export.normal_equations import Matrix, working_of
from regstudio.feedback.progress import Progress


def matrices(statement):
    return {part.symbol: part for part in statement if isinstance(part, Matrix)}


def texts(matrix):
    return [[matrix.text(i, j) for j in matrix.columns_shown] for i in matrix.rows_shown]


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"method": "gd", "max_steps": 2}, {"loss": "likelihood"}]
)
def test_the_normal_equations_are_those_of_the_data(study, fitted, options):
    working = working_of(fitted(study, "y ~ x + z", **options), Progress())
    weights = study.w if "weights" in options else np.ones(len(study))
    peer = smf.wls("y ~ x + z", study, weights=weights).fit()
    x = peer.model.exog
    left, theta, right = matrices(working.equations).values()
    assert_allclose(left.values, x.T * np.asarray(weights) @ x)
    assert_allclose(right.values[:, 0], x.T @ (weights * study.y))
    assert_allclose(theta.values[:, 0], peer.params)
    assert_allclose(working.inverse[2].values, peer.normalized_cov_params)
    data = matrices(working.data)
    assert_allclose(data["X"].values, x[[0, 1, 2, -1]])
    assert_allclose(data["Y"].values[:, 0], study.y.iloc[[0, 1, 2, -1]])
    assert [row[0] for row in texts(data["X"])] == ["1", "1", "1", "⋮", "1"]
    assert ("diag W" in data) == ("weights" in options)


def test_a_redundant_column_is_named_and_the_equations_still_hold(study, fitted):
    working = working_of(fitted(study, "y ~ x + I(x/2) + z"), Progress())
    left, theta, right = matrices(working.equations).values()
    assert "rank 3 of 4: x/2" in working.remark
    assert list(left.redundant_columns) == [2]
    assert_allclose(left.values @ theta.values, right.values)
    solution, inverse, rest = matrices(working.inverse).values()
    assert_allclose(inverse.values @ rest.values, solution.values)


def test_a_large_matrix_is_typeset_with_dots_and_copied_whole(study, fitted):
    working = working_of(fitted(study, "y ~ x*z*g"), Progress())
    square = working.equations[0]
    assert texts(square)[4] == ["⋮"] * 4 + ["⋱", "⋮"]
    assert_allclose([row[1:-2] for row in working.cells[1 : len(square.values) + 1]], square.values)


def test_a_fit_with_no_closed_form_shows_its_information(study, fitted):
    study["n"] = study.y.abs().round()
    working = working_of(fitted(study, "n ~ x", family="poisson"), Progress())
    peer = smf.glm("n ~ x", study, family=sm.families.Poisson()).fit(tol=1e-12)
    (information,) = working.equations
    assert_allclose(np.linalg.inv(information.values), peer.cov_params(), rtol=1e-6)
    assert "no closed form" in working.remark


@pytest.mark.parametrize("options", [{"family": "student-t"}, {"fix": {"x": 1.0}}])
def test_a_fit_that_does_not_solve_the_normal_equations_does_not_show_them(study, fitted, options):
    working = working_of(fitted(study, "y ~ x", **options), Progress())
    assert "θ" not in matrices(working.equations)
    assert matrices(working.data)["X"].column_names == ["Intercept", "x"]
