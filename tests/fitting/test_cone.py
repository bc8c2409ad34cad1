import numpy as np
import pytest
from scipy.optimize import linprog

from regstudio.fitting.solving.cone import gaining_direction


@pytest.mark.parametrize("seed", range(20))
def test_a_direction_gains_just_when_a_linear_program_finds_one(seed):
    random = np.random.default_rng(seed)
    normals = random.normal(size=(10, 6))
    gradient = normals.sum(axis=0)
    bounds = np.array([[0, 1], [-1, 0], *[[-1, 1]] * 4], float)
    direction = gaining_direction(gradient, normals, bounds)
    best = -linprog(-gradient, -normals, np.zeros(10), bounds=bounds).fun
    assert (gradient @ direction > 1e-7) == (best > 1e-7)
    assert (normals @ direction).min() > -1e-9
    assert direction[0] > -1e-9
    assert direction[1] < 1e-9


def test_a_tie_that_rounding_broke_is_still_a_tie():
    normals = np.array([[1, -1e-12], [-1, -1e-12], [0, 1]])
    direction = gaining_direction(normals.sum(axis=0), normals, np.array([[-1.0, 1.0]] * 2))
    assert direction[1] == pytest.approx(1)
