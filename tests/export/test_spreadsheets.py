"""The formulas in a workbook: their stored values, and what LibreOffice makes of them."""

import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

import regstudio

LEVELS = ["-/-", "007", 'a "b"', "wt", "WT"]
BINOMIAL = {"family": "binomial"}
CASES = [
    ("y ~ C(x > 3) + g", {}),
    ("y ~ I((x > 1) == (z > 1)) + I(max(x > 3, 0.5))", {}),
    ("rising = dose_response(x)", {}),
    ("falling = dose_response(x)", {}),
    ("rising = a/(1 + exp(-b*(log(x) - c)))", {}),
    ("rising = a/(1 + b/x + 0.01/z)", {}),
    ("rising = (a + c*z)/(1 + (b/x)^d)", {}),
    ("rising = a*x^b", {"fix": {"b": 0}}),
    ("rising = a/(1 + exp(b*(3 - x)))", {"fix": {"b": 400}}),
    ("y ~ x + z", {"family": "gamma", "link": "inverse"}),
    ("h ~ x + z", BINOMIAL),
]


@pytest.fixture
def doses():
    random = np.random.default_rng(3)
    x = np.tile([0, 0.1, 0.3, 1, 3, 10, 30], 5)
    frame = pd.DataFrame({"x": x, "z": np.arange(35) % 3, "g": np.repeat(LEVELS, 7)})
    frame["rising"] = 10 * x / (x + 2) + random.normal(0, 0.1, 35)
    frame["falling"] = 12 - frame.rising
    frame["y"] = 5 + (x > 3) + random.uniform(0, 1, 35)
    frame["h"] = random.choice(["no", "yes"], 35)
    return frame


def flags(options):
    for name, value in options.items():
        yield f"--{name}"
        yield value if isinstance(value, str) else ",".join(f"{k}={v}" for k, v in value.items())


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_calculates_the_predictions(export, doses, tmp_path):
    """Each formula is filled down over every row of the data, as a user would."""
    book = openpyxl.Workbook()
    for number, (model, options) in enumerate(CASES):
        written = openpyxl.load_workbook(export(doses, model, "a.xlsx", *flags(options)))
        (*inputs, _), (*_, cell) = written["Formula"].rows
        formula = openpyxl.formula.translate.Translator(cell.value, cell.coordinate)
        sheet = book.create_sheet(str(number))
        sheet.append([*(one.value for one in inputs), "fit"])
        for row, values in enumerate(doses[[one.value for one in inputs]].to_numpy().tolist()):
            sheet.append([*values, formula.translate_formula(row_delta=row)])
    book.save(tmp_path / "filled.xlsx")

    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "calculated"]
    subprocess.run([*command, "filled.xlsx"], cwd=tmp_path, check=True, timeout=300)
    sheets = pd.read_excel(tmp_path / "calculated" / "filled.xlsx", None, engine="calamine")
    for number, (model, options) in enumerate(CASES):
        expected = regstudio.fit(doses, model, **options).predict(doses).fit
        assert expected.notna().all()
        np.testing.assert_allclose(sheets[str(number)].fit, expected, 1e-9, 1e-12, err_msg=model)


def test_the_workbook_stores_each_groups_value(export, doses):
    sheet = pd.read_excel(
        export(doses, "y ~ x", "a.xlsx", "--by", "h"), "Formula", engine="calamine"
    )
    for level, rows in doses.groupby("h"):
        line = np.polyfit(rows.x, rows.y, 1)
        assert sheet[f"y[{level}]"][0] == pytest.approx(np.polyval(line, sheet.x[0]))


@pytest.mark.parametrize("model", ["rising = dose_response(x)", "falling = dose_response(x)"])
def test_a_dose_of_zero_is_never_divided_by(export, doses, model):
    formula = pd.read_csv(export(doses, model, "f.csv", "--format", "formula")).iloc[0, 1]
    test, at_zero, _ = formula.split(",", 2)
    expected = regstudio.fit(doses, model).predict({"x": [0]}).fit[0]
    assert (test, float(at_zero.strip("()"))) == ("=IF((A2=0)", pytest.approx(expected))


@pytest.mark.parametrize("level", ["-/-", "007"])
def test_an_example_level_reaches_the_formula_as_it_is(export, doses, level):
    doses["g"] = np.where(doses.index // 10 == 1, level, "wt")
    assert pd.read_csv(export(doses, "y ~ g", "f.csv", "--format", "formula")).g[0] == f'="{level}"'


def test_a_workbook_says_why_it_has_no_formula(export, doses):
    sheets = pd.read_excel(
        export(doses, "y ~ polygamma(1, x + 1)", "a.xlsx"), None, engine="calamine"
    )
    assert "Formula" not in sheets
    assert "Spreadsheets have no polygamma" in sheets["About"].iloc[-1, 1]
