import numpy as np
import pandas as pd
import pytest
from scipy import stats

import regstudio
from regstudio.fitting.inference.calibration import read_off


def fieller(x, y, measured):
    x, y = np.array(x), np.array(y)
    slope, intercept = np.polyfit(x, y, 1)
    reach = stats.t.ppf(0.975, len(x) - 2) ** 2 * np.var(y - intercept - slope * x, ddof=2)
    gap, squares = measured - y.mean(), len(x) * x.var()
    ends = np.roots(
        [slope**2 - reach / squares, -2 * slope * gap, gap**2 - reach * (1 + 1 / len(x))]
    )
    return [(measured - intercept) / slope, *sorted(ends + x.mean())]


@pytest.mark.parametrize(("measured", "inside"), [(8.0, True), (40.0, False), (-3.0, False)])
def test_a_line_gives_fiellers_interval(line, fitted, measured, inside):
    (reading,) = read_off(fitted(line, "y ~ x"), "x", measured)
    expected = fieller(line["x"], line["y"], measured)
    assert [reading.x, reading.low, reading.high] == pytest.approx(expected, rel=1e-10)
    assert reading.in_range is inside


def test_the_measurement_and_the_answer_are_in_untransformed_units(line, fitted):
    (reading,) = read_off(fitted(line, "log(y) ~ log(x)"), "x", 0.01)
    expected = np.exp(fieller(np.log(line["x"]), np.log(line["y"]), np.log(0.01)))
    assert [reading.x, reading.low, reading.high] == pytest.approx(expected, rel=1e-9)


def test_a_flat_curve_gives_an_unbounded_interval(line, fitted):
    (reading,) = read_off(fitted(line | {"y": [1, 3, 1, 3, 1, 3]}, "y ~ x"), "x", 2.0)
    assert (reading.low, reading.high) == (-np.inf, np.inf)


def test_a_parabola_gives_two_answers_or_none_and_a_pole_is_no_answer(fitted):
    x = np.array([-3.0, -2, -1, 1, 2, 3])
    parabola = fitted({"x": x, "y": x**2}, "y ~ poly(x, 2)")
    assert [reading.x for reading in read_off(parabola, "x", 2.25)] == pytest.approx([-1.5, 1.5])
    assert read_off(parabola, "x", -1.0) == []
    hyperbola = fitted({"x": x, "y": 1 / x}, "y ~ I(1/x)")
    assert [reading.x for reading in read_off(hyperbola, "x", 0.4)] == pytest.approx([2.5])


def test_other_predictors_are_held_where_asked(study, fitted):
    fit = fitted(study, "y ~ x + z")
    intercept, by_x, by_z = fit.path[-1]
    (reading,) = read_off(fit, "x", 1.0, {"z": 45.0})
    assert reading.x == pytest.approx((1 - intercept - 45 * by_z) / by_x)


def test_calibrate_gives_a_row_for_each_solution():
    x = np.arange(9.0)
    result = regstudio.fit(
        {"x": x, "y": 20 - (x - 4) ** 2 + 0.01 * np.cos(9 * x)}, "y ~ poly(x, 2)"
    )
    found = result.calibrate(pd.Series([16, 30, np.nan, -5], index=[*"abcd"]))
    assert found.index.tolist() == [*"aabcd"]
    assert found.in_range.tolist() == [True, True, False, False, False]
    np.testing.assert_allclose(abs(found.x - 4), [2, 2, np.nan, np.nan, 5], atol=0.01)
    ends = result.predict({"x": found.ci_low.iloc[:1]})
    assert ends.pi_high.item() == pytest.approx(16)


@pytest.mark.parametrize(
    ("model", "options"),
    [("y ~ x + z", {}), ("y ~ g", {}), ("y ~ x", {"by": "g"}), ("y ~ normal()", {})],
)
def test_calibrate_needs_one_curve(study, model, options):
    with pytest.raises(regstudio.InputError, match="curve"):
        regstudio.fit(study, model, **options).calibrate(1)
