"""Ill-conditioned problems, against 150-digit arithmetic on the same float64 input."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

import regstudio
from regstudio.fitting.linear.quick import QuickBasis


def exact_polynomial(x, y, degree, weights, at):
    with mpmath.workdps(150):

        def powers(value):
            return [mpmath.mpf(float(value)) ** k for k in range(degree + 1)]

        design, weight = mpmath.matrix([powers(v) for v in x]), mpmath.diag(list(weights))
        inverse = (design.T * weight * design) ** -1
        estimates = inverse * design.T * weight * mpmath.matrix(list(y))
        residuals = mpmath.matrix(list(y)) - design * estimates
        variance = (residuals.T * weight * residuals)[0] / (len(x) - degree - 1)
        errors = [mpmath.sqrt(variance * inverse[k, k]) for k in range(degree + 1)]
        predicted = (mpmath.matrix([powers(at)]) * estimates)[0]
        return list(map(float, estimates)), list(map(float, errors)), float(predicted)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("low", "high", "degree", "noise"),
    [
        (-9, -3, 10, 0.01),
        (0, 20, 6, 1e7),
        (0, 1, 14, 1e-3),
        (1950, 2020, 5, 1),
        (1.7e9, 1.7e9 + 30, 1, 1),
        (1.7e9, 1.7e9 + 30, 2, 1),
        (1.7e12, 1.7e12 + 1e8, 3, 1),
        (1e-9, 3e-9, 4, 1e-9),
    ],
)
def test_polynomials_keep_13_digits(low, high, degree, noise, weighted, field):
    random = np.random.default_rng(degree)
    x = random.uniform(low, high, 40)
    y = np.sin(4 * (x - low) / (high - low)) + random.normal(0, noise, 40)
    w = 10 ** random.uniform(-2, 2, 40) if weighted else np.ones(40)
    result = regstudio.fit({"x": x, "y": y, "w": w}, f"y ~ poly(x, {degree})", weights="w")
    estimates, errors, predicted = exact_polynomial(x, y, degree, w, x[0])
    assert_allclose(field(result, "estimate"), estimates, rtol=1e-13)
    assert_allclose(field(result, "std_error"), errors, rtol=1e-12)
    assert result.predict({"x": x[:1]}).fit[0] == pytest.approx(predicted, rel=1e-11)


def test_the_quick_path_keeps_12_digits_far_from_zero(fitted):
    random = np.random.default_rng(0)
    x = 1.7e9 + random.integers(0, 10**6, 30_000)
    y = 4e12 + np.round(3 * (x - 1.7e9) + random.normal(0, 1e6, len(x)))
    fit = fitted({"x": x, "y": y}, "y ~ x")
    xs, ys, count = [int(v) for v in x], [int(v) for v in y], len(x)
    spread = count * sum(a * a for a in xs) - sum(xs) ** 2
    together = count * sum(a * b for a, b in zip(xs, ys, strict=True)) - sum(xs) * sum(ys)
    intercept = (sum(ys) * spread - together * sum(xs)) / (count * spread)
    assert isinstance(fit.closed_form.basis, QuickBasis)
    assert_allclose(fit.path[-1], [intercept, together / spread], rtol=1e-12)
