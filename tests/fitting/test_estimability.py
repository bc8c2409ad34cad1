"""A row has a prediction only if it is a combination of the fitted rows of X."""

import re
import runpy

import numpy as np
import pandas as pd
import pytest

import regstudio
from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.inference.calibration import read_off
from regstudio.fitting.request.spec import FitSpec
from regstudio.studies.scoring import predictions_of

X = np.arange(1.0, 25)
DATA = pd.DataFrame(
    {
        "x": X,
        "z": 3 + 0.1 * X,
        "y": np.random.default_rng(0).poisson(5 + X),
        "g": [*"ab"] * 12,
        "kind": [*"pqrrqppq"] * 3,
    }
)
NEW = pd.DataFrame({"x": [40.0, 40.0], "z": [7.0, 7.01], "g": "b"})
"""The first row keeps the relation between x and z, and the second does not."""


@pytest.mark.parametrize(
    ("model", "without_z", "options"),
    [
        ("y ~ x + z", "y ~ x", {}),
        ("y ~ x + z", "y ~ x", {"family": "poisson"}),
        ("y ~ x + z", "y ~ x", {"bounds": {"x": (-99, None)}}),
        ("y ~ x + z", "y ~ x", {"by": "g"}),
        ("y ~ x + z", "y ~ x", {"by": "g", "shared": ["x"]}),
        ("kind ~ x + z", "kind ~ x", {"family": "multinomial"}),
        ("y = a + b*x + c*z", "y ~ x", {}),
    ],
)
def test_only_a_row_that_keeps_a_redundancy_is_predicted(model, without_z, options):
    found = regstudio.fit(DATA, model, **options).predict(NEW).select_dtypes(float)
    unshared = {key: one for key, one in options.items() if key != "shared"}
    expected = regstudio.fit(DATA, without_z, **unshared).predict(NEW).select_dtypes(float)
    np.testing.assert_allclose(found.iloc[0, 0], expected.iloc[0, 0], rtol=1e-5)
    assert found.iloc[1].isna().all()


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("y ~ x + z", {"fix": {"z": 1}}),
        ("y ~ x + z", {"penalty": "ridge", "strength": 0.1}),
        ("y = a*b*x + c", {}),
    ],
)
def test_what_is_determined_in_another_way_is_predicted(model, options):
    assert regstudio.fit(DATA, model, **options).predict(NEW).fit.notna().all()


def test_a_level_with_one_x_has_no_slope_to_predict_or_read_by():
    data = DATA.assign(x=DATA.x.where(DATA.g == "a", 5))
    result = analyze(from_frame(data), FitSpec("y ~ x*g"))
    predictions = predictions_of(result, from_frame({"x": [5, 9, 9], "g": [*"bba"]}))
    assert predictions.columns["fit"][0] == pytest.approx(data.y[data.g == "b"].mean())
    reasons = {reason: rows.tolist() for reason, rows in predictions.unpredicted.items()}
    assert reasons == {"the data do not determine the fit there": [False, True, False]}
    assert read_off(result.fit, "x", 20, {"g": 1}) == []


@pytest.mark.parametrize(
    ("model", "options", "names"),
    [
        ("y ~ x + z", {}, "'z'"),
        ("y ~ x + z", {"by": "g"}, "'z[a]' and 'z[b]'"),
        ("y = a + b*x + c*z", {}, "'a', 'b' and 'c'"),
    ],
)
def test_an_export_warns_where_it_answers_and_predict_does_not(model, options, names, tmp_path):
    result = regstudio.fit(DATA, model, **options)
    warning = f"The data do not determine {names}."
    for kind in ("function", "script", "formula", "xlsx"):
        with pytest.warns(UserWarning, match=re.escape(warning)):
            result.export(tmp_path / kind, kind)
    for kind in ("function", "script"):
        assert warning in (tmp_path / kind).read_text()
    heading = pd.read_csv(tmp_path / "formula").columns[-1]
    assert "arbitrary" in heading and heading.endswith(f"{names.split()[-1]})")

    fitted = runpy.run_path(str(tmp_path / "function"))["fitted"]
    rows = DATA[DATA.g == "b"] if options else DATA
    found = fitted(*NEW.iloc[0, : 2 + len(options)])
    assert found == pytest.approx(np.polyval(np.polyfit(rows.x, rows.y, 1), 40))


def test_the_export_of_a_determined_fit_has_no_warning(tmp_path):
    regstudio.fit(DATA, "y ~ x + z", fix={"z": 1}).export(tmp_path / "formula", "formula")
    assert "determine" not in (tmp_path / "formula").read_text()
