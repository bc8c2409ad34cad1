"""The exported script repeats a fit with errors in X, and one with a spread."""

import runpy

import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("y ~ x", ["--sigma", "1/sqrt(w)", "--x-sigma", "x=0.05*x"]),
        ("u = a*exp(-k*x) + c", ["--spread", "s*fitted()^p/sqrt(w)", "--by", "h"]),
    ],
)
def test_the_script_finds_the_same_estimates(table, export, model, options):
    expected = pd.read_csv(export(table, model, "fit.csv", *options), index_col="name")["estimate"]
    script = runpy.run_path(str(export(table, model, "fit.py", *options)))
    assert script["fit"](*script["read_data"]()) == pytest.approx(expected.to_dict(), rel=1e-5)
