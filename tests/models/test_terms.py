import numpy as np
import pytest

import regstudio
from regstudio.data.frames import from_frame
from regstudio.models import editing
from regstudio.models.terms import parse_formula


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("1", "Intercept"),
        ("0 + x", "x"),
        ("-1 + x", "x"),
        ("x + z - 1", "x z"),
        ("x + x", "Intercept x"),
        ("x:z + z + x", "Intercept z x x:z"),
        ("z + x:z", "Intercept z z:x"),
        ("x*g", "Intercept x g[b] g[c] x:g[b] x:g[c]"),
        ("x:g", "Intercept x:g[a] x:g[b] x:g[c]"),
        ("0 + x + g + h", "x g[a] g[b] g[c] h[yes]"),
        ("g*h", "Intercept g[b] g[c] h[yes] g[b]:h[yes] g[c]:h[yes]"),
        ("h + g:h", "Intercept h[yes] h[no]:g[b] h[yes]:g[b] h[no]:g[c] h[yes]:g[c]"),
        ("(x + z)*h - z:h", "Intercept x z h[yes] x:h[yes]"),
        (". - g - w", "Intercept x z h[yes]"),
        ("log(X) + I(z^2)", "Intercept log(x) z^2"),
        ("poly(x, 3)", "Intercept x x^2 x^3"),
        ("I(x/z):w", "Intercept (x/z):w"),
        ('C(g, ref="b")', "Intercept g[a] g[c]"),
    ],
)
def test_parameters_are_named_and_ordered_as_in_r(study, field, right, names):
    assert field(regstudio.fit(study, f"y ~ {right}"), "name") == names.split()


def test_dot_leaves_out_the_weights(study, field):
    result = regstudio.fit(study[["x", "w", "y"]], "y ~ .", weights="w")
    assert field(result, "name") == ["Intercept", "x"]


def test_levels_sort_as_numbers_or_ignoring_case(field):
    data = {"code": [10, 9, 100] * 2, "g": ["b", "C", "a"] * 2, "y": [1, 2, 4, 2, 3, 6]}
    assert field(regstudio.fit(data, "y ~ C(code)"), "name")[1:] == ["code[10]", "code[100]"]
    assert field(regstudio.fit(data, "y ~ C(code, ref=10)"), "name")[1:] == ["code[9]", "code[100]"]
    assert field(regstudio.fit(data, "y ~ g"), "name")[1:] == ["g[b]", "g[C]"]


def test_a_level_with_no_rows_left_gets_no_parameter(study, field):
    assert field(regstudio.fit(study, "y ~ g", where='g != "a"'), "name") == ["Intercept", "g[c]"]


def test_an_aggregate_in_a_term_is_fixed_by_the_fitted_rows(study):
    centered, plain = (regstudio.fit(study, m) for m in ("y ~ I(x - mean(x))", "y ~ x"))
    np.testing.assert_allclose(centered.predict({"x": [20]}), plain.predict({"x": [20]}))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("y ~ x^2", "I("),
        ("y ~ (x - z)^2", "I("),
        ("y ~ x/z", "I("),
        ("y ~ 2*x", "I("),
        ("y ~ x*2", "I("),
        ("y ~ 1*x", "I("),
        ("y ~ x +", "missing"),
        ("y x", "operator"),
        ("y", "~"),
        ("", "empty"),
        ("y ~ y", "both sides"),
        ("y ~ 0", "neither"),
        ("1 ~ x", "column"),
        ("y ~ poly(x, 2.5)", "whole degree"),
        ("y ~ poly(x, 99)", "whole degree"),
        ('y ~ C(g, ref="q")', "a, b and c"),
        ("y ~ log(g)", "text"),
        ("y ~ C(x)", "ID"),
        ("y ~ poly(x, 10)*poly(z, 10)", "121 parameters but only 60 rows"),
        ("y ~ " + "*".join(f"I(x+{n})" for n in range(40)), "limit"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(study, model, words):
    with pytest.raises(regstudio.InputError) as caught:
        regstudio.fit(study, model)
    assert words in str(caught.value)


def test_a_huge_id_column_is_refused_before_any_matrix_is_made():
    data = {"id": np.arange(200_000) // 2, "y": np.arange(200_000.0)}
    with pytest.raises(regstudio.InputError, match="100,000 different values"):
        regstudio.fit(data, "y ~ C(id)")


def test_clicks_write_the_model(study):
    formula = parse_formula("y ~ x*g", from_frame(study))
    cubic = editing.with_form(formula, "x", editing.polynomial("x", 3))
    assert str(cubic) == "y ~ poly(x, 3) + g + poly(x, 3):g"
    assert str(editing.with_higher_degree(cubic, "x")) == "y ~ poly(x, 4) + g + poly(x, 4):g"
    assert str(editing.with_term_toggled(formula, formula.terms[-1][::-1])) == "y ~ x + g"
    line = editing.without_columns(formula, ["g"])
    assert str(editing.with_response(line, line.terms[0][0])) == "x ~ y"
