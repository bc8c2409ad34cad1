"""What R users type. The expected numbers are from `lm` and `splines::ns` in R 4.6."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

import regstudio
from regstudio.data.frames import from_frame
from regstudio.expressions.tree import Name
from regstudio.models import editing
from regstudio.models.terms import parse_formula

BENT = pd.DataFrame(
    {"x": [1, 2, 4, 5, 7, 8, 11, 15, 16, 20], "y": [2, 3, 7, 6, 9, 12, 10, 7, 8, 3]}, dtype=float
)


@pytest.mark.parametrize(
    ("spline", "coefficients", "predictions"),
    [
        (
            "ns(x, 2)",
            [1.7503875205, 14.3302686209, -3.9461500029],
            [-7.54615355442, 8.58798542545, -8.58056404608],
        ),
        (
            "ns(x, df=4)",
            [2.01080008895, 10.7465286371, 5.86788203397, 6.36261786034, -1.0198235322],
            [-5.20484902168, 8.5709176313, -6.07240688653],
        ),
    ],
)
@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (0, 1e-9), (1.7e9, 3600)])
def test_a_spline_has_rs_basis_and_keeps_its_knots(
    spline, coefficients, predictions, origin, unit, field
):
    result = regstudio.fit(BENT.assign(x=origin + unit * BENT.x), f"y ~ {spline}")
    assert_allclose(field(result, "estimate"), coefficients, rtol=1e-9)
    new = {"x": origin + unit * np.array([-5, 6, 30])}
    assert_allclose(result.predict(new).fit, predictions, rtol=1e-9)


def test_a_knot_that_falls_on_an_end_moves_inside_as_in_r(field):
    result = regstudio.fit(BENT.assign(x=[0, 0, 0, 0, 1, 2, 4, 7, 9, 12]), "y ~ ns(x, 4)")
    expected = [4.49378988689, 7.78624544109, 2.60068974425, 4.63103274941, -3.39590512985]
    assert_allclose(field(result, "estimate"), expected, rtol=1e-9)


def test_a_spline_with_a_knot_at_each_row_interpolates():
    between = np.linspace(1, 20, 40)
    found = regstudio.fit(BENT, "y ~ ns(x, 9)").predict({"x": between}).fit
    assert_allclose(found, CubicSpline(BENT.x, BENT.y, bc_type="natural")(between), rtol=1e-11)


def test_the_knots_are_stated_and_pass_over_excluded_rows(notes):
    result = regstudio.fit(BENT, "y ~ ns(x, 2)", where="x < 16")
    assert "ns(x, 2) are 1, 6, 15." in notes(result)["spline-knots"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("factor(g) + as.factor(x > 4)", "C(g) + C(x > 4)"),
        ("(x + z + g)^2", "x + z + g + x:z + x:g + z:g"),
        ("(x + z + g)^7", "x*z*g"),
        ("(x + z + g)^2 - x:g", "x*z + z*g"),
        ("(x + z)^2:g", "(x*z):g"),
        ("(. - g - h)^2", "x*z + x*w + z*w"),
        ("plogis(x) + ifelse(x > 4, z, w)", "expit(x) + if(x > 4, z, w)"),
        ("pmin(x, w, 5) + pmax(z, 50)", "min(min(x, w), 5) + max(z, 50)"),
        ("poly(x, 2, raw=TRUE)", "poly(x, 2)"),
    ],
)
def test_rs_text_means_the_same_as_ours(study, typed, meant):
    table = from_frame(study)
    assert parse_formula(f"y ~ {typed}", table) == parse_formula(f"y ~ {meant}", table)


@pytest.mark.parametrize("model", ["y ~ scale(x)", "y = a + b*scale(x)"])
def test_scale_keeps_the_fitted_mean_and_sd(study, model, field):
    result = regstudio.fit(study, model)
    slope, intercept = np.polyfit(study.x, study.y, 1)
    assert_allclose(field(result, "estimate"), [study.y.mean(), slope * study.x.std()])
    assert_allclose(result.predict({"x": [100]}).fit, intercept + 100 * slope)


def test_the_new_words_are_still_free_for_columns_and_parameters(line, field):
    for word in ("offset", "factor", "ns", "scale", "pmin", "ifelse", "TRUE"):
        result = regstudio.fit({word: line["x"], "y": line["y"]}, f"y ~ {word}")
        assert field(result, "name") == ["Intercept", word]
    assert field(regstudio.fit(line, "y = offset + scale*x"), "name") == ["offset", "scale"]


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("y ~ s(x, bs='cr')", "ns(x, 4)"),
        ("y ~ bs(x, intercept=TRUE)", "ns(x, 4)"),
        ("y ~ x + (1 | g)", "no random effects"),
        ("y ~ x | g", "as the groups"),
        ("y ~ relevel(factor(g), ref='b')", 'C(g, ref="b")'),
        ("d$y ~ d$x", "not d$x"),
        ("y ~ x %in% g", "a + a:b"),
        ("y ~ g/x", "x + x:z"),
        ("y ~ splines::ns(x, 3)", "Leave out the package"),
        ("y ~ ifelse(x > 2, TRUE, FALSE)", "1 for TRUE"),
        ("y ~ (x - 1)^2", "I(x^2)"),
        ("y ~ (x + z + 1)^2", "I(x^2)"),
        ("y ~ (x - z)^2", "I(x^2)"),
        ("y ~ (x + z)^0.5", "whole number"),
        ("y ~ pmin(x)", "two arguments"),
        ("y ~ ns(x)", "ns(x, df=4)"),
        ("y ~ ns(x > 8.5, 5)", "too few different values"),
        ("y ~ log(ns(x, 3))", "by itself"),
    ],
)
def test_what_we_lack_gets_advice(study, model, advice):
    with pytest.raises(regstudio.InputError) as raised:
        regstudio.fit(study, model)
    assert advice in raised.value.args[0]


def test_too_many_interactions_are_refused():
    table = from_frame({f"c{n}": [1.0, 2] for n in range(200)})
    with pytest.raises(regstudio.InputError, match="1,000 terms"):
        parse_formula("c0 ~ .^199", table)


@pytest.mark.parametrize(
    "model",
    ["y ~ a*exp(b*x)", "y ~ a + b*x", "y ~ x^b", "y ~ hill(x)", "u = x/K; y ~ V*u/(1 + u)"],
)
def test_an_equation_with_a_tilde_is_offered_with_an_equals_sign(line, model):
    with pytest.raises(regstudio.InputError) as raised:
        regstudio.fit(line, model)
    assert model.replace("~", "=") in raised.value.reason
    assert raised.value.remedy.options == {"model": model.replace("~", "=")}


@pytest.mark.parametrize("model", ["y ~ x + height", "y ~ x + log(height)", "y ~ x*weigth"])
def test_a_missing_column_is_not_taken_for_a_parameter(study, model):
    with pytest.raises(regstudio.InputError, match="There is no column") as raised:
        regstudio.fit(study.assign(weight=1), model)
    assert raised.value.remedy is None


def test_the_pickers_edits_keep_an_offset_until_its_column_changes(study):
    formula = parse_formula("y ~ x + offset(log(w))", from_frame(study))
    assert str(editing.with_form(formula, "x", editing.spline("x", 3))).endswith("offset(log(w))")
    assert str(editing.with_form(formula, "w", Name("w"))) == "y ~ x + w"
    assert str(editing.without_columns(formula, ["w"])) == "y ~ x"
    assert str(editing.with_offset(formula, Name("x"))) == "y ~ offset(log(w)) + offset(x)"
