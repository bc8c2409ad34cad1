"""The methods paragraph says what was done, and accounts for every row."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pytest

from regstudio.data.frames import from_frame
from regstudio.export.methods.paragraph import as_methods
from regstudio.export.source import ExportSource
from regstudio.feedback.progress import Progress
from regstudio.fitting.request.spec import FitSpec
from regstudio.project.opening import dataset_of
from regstudio.project.project import Project
from regstudio.project.results import compute_result, fit_keys_of


def methods(frame, model, by_hand=(), **options):
    dataset = dataset_of(from_frame(frame), FitSpec(model, **options))
    dataset = replace(dataset, excluded=np.isin(range(len(frame)), by_hand))
    result = compute_result(fit_keys_of(dataset)[0], Progress())
    return as_methods(ExportSource(Project.of(dataset), result))


@pytest.mark.parametrize(
    ("model", "options", "said", "unsaid"),
    [
        ("y ~ x", {}, ["ordinary least squares", "No data were excluded", "the t dist"], "delta"),
        ("y ~ x", {"sigma": "w"}, ["known (w)", "without rescaling", "normal dist"], "constant"),
        ("x ~ z", {"weights": "1/fitted()^2"}, ["reweighted", "weight 1/ŷ^2"], "no weights"),
        ("y ~ x", {"covariance": "hc3", "level": 0.9}, ["(HC3)", "The 90% conf"], "constant"),
        ("y ~ x", {"intervals": "bootstrap"}, ["1,000 bootstrap", "residuals resampled"], "Wald"),
        ("y ~ x", {"penalty": "lasso", "strength": 0.1}, ["λ = 0.1", "No standard err"], "Wald"),
        ("y ~ x", {"method": "gd", "max_steps": 2}, ["limit of steps", "No standard err"], "Wald"),
        ("y ~ x", {"by": "g"}, ["separately for each of 3 groups of g"], "shared"),
        ("y ~ x", {"by": "g", "shared": ("x",)}, ["simultaneously", "x was shared"], "separately"),
        ("h ~ x", {"family": "binomial"}, ["logit link", "P(h = yes)", "likelihood"], "Gaussian"),
        ("y ~ network(exp(z), hidden=1)", {"max_steps": 2}, ["y from exp(z)"], "Wald"),
        ("Surv(x, x < 8) ~ weibull()", {}, ["Weibull distribution", "censored in"], "squares"),
        (
            "u = a*exp(-k*x) + c",
            {"fix": {"c": 1}, "bounds": {"k": (0, 2)}, "intervals": "profile"},
            ["u = a·exp(−k·x) + c", "c = 1 fixed", "0 ≤ k ≤ 2", "profile likelihood"],
            "ordinary",
        ),
        ("n = michaelis_menten(w)", {}, ["vmax·w/(km + w) (Michaelis-Menten)", "km ≥ 0"], "fixed"),
    ],
)
def test_it_says_what_was_done(table, model, options, said, unsaid):
    text = methods(table, model, **options)
    assert [part for part in said if part not in text] == []
    assert unsaid not in text
    assert text.endswith(f"regstudio {version('regstudio')}.\n")


@pytest.mark.parametrize("by", [None, "h"])
def test_every_row_is_accounted_for_once(study, by):
    study["number"] = range(60)
    study.loc[[0, 5, 6, 7], "x"] = np.nan  # the first is also excluded by hand
    study.loc[10, "w"] = 0
    study.loc[20, "y"] += 100
    text = methods(
        study, "y ~ x + z + g", (0, 59), where="number < 55", weights="w", outliers=0.001, by=by
    )
    assert (
        "Of the 60 rows in the table, 2 were excluded by hand, 4 were left out for not meeting the "
        "condition number < 55, 3 were left out for a missing value and 1 was left out for having "
        "no weight."
    ) in text
    assert "at Q = 0.1%, which removed 1 row." in text
    assert "fitted to 49 rows" in text
