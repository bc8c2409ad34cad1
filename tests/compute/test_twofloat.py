from fractions import Fraction

import numpy as np

from regstudio.compute.twofloat import TwoFloat

exact = np.vectorize(Fraction, otypes=[object])


def total(value):
    return exact(value.high) + exact(value.low)


def test_powers_keep_30_digits():
    x = np.random.default_rng(0).uniform(-9, 9, 50)
    assert max(abs(total(TwoFloat.of(x) ** 11) / exact(x) ** 11 - 1)) < 1e-30


def test_a_matrix_product_keeps_27_digits():
    random = np.random.default_rng(1)
    left = TwoFloat.of(random.normal(size=(3, 500))) ** 3
    right = TwoFloat.of(random.normal(size=(500, 2))) ** 2
    assert abs(total(left @ right) - total(left) @ total(right)).max() < 1e-27 * 500
