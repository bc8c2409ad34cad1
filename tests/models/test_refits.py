"""What is kept from one fit for the next depends on nothing but the text and the column names."""

import numpy as np
import pytest

import regstudio

X = np.arange(1.0, 9.0)
Y = 5 * np.exp(-X / 3) + 1 + 0.05 * np.sin(9 * X)


def estimates(result, kind="parameters"):
    return {entry["name"]: entry["estimate"] for entry in result.to_dict()[kind]}


def test_an_aggregate_follows_the_data():
    for x in (X, X + 100):
        result = regstudio.fit({"x": x, "y": Y}, "y = a + b*(x - mean(x))")
        assert estimates(result)["a"] == pytest.approx(Y.mean())


def test_a_new_column_takes_the_place_of_a_parameter():
    model = "y = a*exp(-k*x) + c"
    assert list(estimates(regstudio.fit({"x": X, "y": Y}, model))) == ["a", "k", "c"]
    assert list(estimates(regstudio.fit({"x": X, "y": Y, "c": X**0}, model))) == ["a", "k"]


def test_a_derived_quantity_is_not_kept_for_the_next_fit():
    model = "y = decay_to_plateau(x)"
    regstudio.fit({"x": X, "y": Y}, model, derive={"twice": "2*plateau"})
    assert "twice" not in estimates(regstudio.fit({"x": X, "y": Y}, model), "derived")
