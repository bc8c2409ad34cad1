"""A script finds a penalized fit again, and every other export says which λ it had."""

import runpy

import pytest

import regstudio

CASES = [
    ("y ~ x + z + g", {"penalty": "lasso", "strength": 0.6}),
    ("y ~ x + z", {"penalty": "ridge", "weights": "1 + x"}),
    ("y ~ x + z", {"penalty": "elastic-net", "l1_ratio": 0.3, "by": "g"}),
    ("h ~ x + z", {"penalty": "lasso", "strength": 0.05, "family": "binomial"}),
    (
        "n ~ x + z",
        {"penalty": "ridge", "strength": 0.5, "family": "poisson", "weights": "1 + (x > 5)"},
    ),
    ("u ~ x + z", {"penalty": "lasso", "strength": 0.3, "family": "gamma"}),
    ("g ~ x + z", {"penalty": "ridge", "strength": 0.1, "family": "multinomial"}),
    ("y/1e9 ~ x + z", {"penalty": "ridge", "strength": 0.1}),
    ("h ~ x + I(1e6*z) + I(1e6*x*x)", {"penalty": "lasso", "strength": 0.05, "family": "binomial"}),
]


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


@pytest.mark.parametrize(("model", "options"), CASES)
def test_a_script_finds_the_same_estimates_and_zeros(export, table, capsys, model, options):
    script = export(table, model, "fit.py", *flags(options))
    capsys.readouterr()
    runpy.run_path(str(script), run_name="__main__")
    printed = dict(line.split("\t") for line in capsys.readouterr().out.splitlines())
    for one in regstudio.fit(table, model, **options).to_dict()["parameters"]:
        assert float(printed[one["name"]]) == pytest.approx(one["estimate"], rel=2e-5, abs=0)


@pytest.mark.parametrize("form", ["text", "markdown", "script", "function"])
def test_a_document_says_how_the_strength_was_chosen(export, table, form):
    strength = regstudio.fit(table, "y ~ x + z", penalty="lasso").to_dict()["penalty"]["strength"]
    written = export(table, "y ~ x + z", "out", "--penalty=lasso", f"--format={form}")
    assert f"lasso with λ = {strength:g} by 10-fold cross-validation" in written.read_text("utf-8")


def test_a_table_of_parameters_comes_with_its_strength(export, table, capsys):
    export(table, "y ~ x + z", "out.csv", "--penalty=lasso", "--strength=0.25")
    assert "lasso with λ = 0.25" in capsys.readouterr().err
