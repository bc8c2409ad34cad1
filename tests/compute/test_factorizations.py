"""The direct calls of LAPACK against numpy, on both sides of the size at which they end."""

import numpy as np
import pytest

from regstudio.compute.factorizations import (
    SMALL,
    absolute_determinant,
    qr_triangle,
    regular_solution,
    thin_svd,
)


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (32, 4), (SMALL, 3), (0, 2)])
def test_factors_are_numpys_and_leave_the_matrix_alone(shape):
    matrix = np.asfortranarray(np.random.default_rng(0).normal(size=shape))
    before = matrix.copy()
    np.testing.assert_allclose(qr_triangle(matrix), np.linalg.qr(before, mode="r"), atol=1e-12)
    left, values, right = thin_svd(matrix)
    np.testing.assert_allclose(values, np.linalg.svdvals(before))
    np.testing.assert_allclose(left * values @ right, before, atol=1e-12)
    np.testing.assert_array_equal(matrix, before)


@pytest.mark.parametrize("size", [1, 3, 70])
def test_a_determinant_is_the_product_of_the_singular_values(size):
    matrix = np.random.default_rng(1).normal(size=(size, size))
    assert absolute_determinant(matrix) == pytest.approx(np.linalg.svdvals(matrix).prod())
    matrix[:, 0] = 0
    assert absolute_determinant(matrix) == 0


def test_an_undefined_matrix_is_refused_as_numpy_refuses_it(capfd):
    with pytest.raises(np.linalg.LinAlgError):
        thin_svd(np.full((3, 3), np.nan))
    assert capfd.readouterr() == ("", "")


def test_a_system_is_solved_only_if_its_singular_values_are_above_the_least():
    random = np.random.default_rng(2)
    solved = 0
    for closeness in np.logspace(0, -16, 60):
        matrix = random.normal(size=(4, 4))
        matrix[:, 3] = matrix[:, 0] + closeness * matrix[:, 3]
        matrix /= np.linalg.norm(matrix, axis=0)
        right = random.normal(size=4)
        solution = regular_solution(matrix, right, 1e-8)
        if solution is not None:
            solved += 1
            assert np.linalg.svdvals(matrix)[-1] > 1e-8
            np.testing.assert_allclose(solution, np.linalg.lstsq(matrix, right)[0], rtol=1e-6)
    assert 20 < solved < 31
    assert regular_solution(np.eye(3, 2), np.ones(3), 1e-8) is None
