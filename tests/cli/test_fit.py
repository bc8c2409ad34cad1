import csv
import json
import subprocess
import sys

import pandas as pd
import pytest

import regstudio
from regstudio.__main__ import main
from regstudio.cli.options import assignments
from regstudio.cli.window import parse_launch


@pytest.fixture
def path(tmp_path, study):
    study.to_csv(tmp_path / "study.csv", index=False)
    return str(tmp_path / "study.csv")


def test_every_option_means_what_its_keyword_does(path, study, capsys):
    words = "--method gd --loss likelihood --learning-rate 1e-3 --no-standardize --max-steps 7 "
    words += "--start x=1,g[b]=-2 --weights w --where x>2 --covariance hc1 --level 0.9"
    assert main(["fit", path, "y ~ x + g", "--format", "json", *words.split()]) == 1
    expected = regstudio.fit(
        study,
        "y ~ x + g",
        method="gd",
        loss="likelihood",
        learning_rate=1e-3,
        standardize=False,
        max_steps=7,
        start={"x": 1, "g[b]": -2},
        weights="w",
        where="x>2",
        covariance="hc1",
        level=0.9,
    )
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


def test_the_options_of_an_equation(path, study, capsys):
    words = "--fix c=1 --bounds b=:2,a=0: --seed 3 --intervals profile --derive r=a/b;s=max(a,b)"
    assert main(["fit", path, "w = a*x^b + c", "--format", "json", *words.split()]) == 0
    expected = regstudio.fit(
        study,
        "w = a*x^b + c",
        fix={"c": 1},
        bounds={"b": (None, 2), "a": (0, None)},
        seed=3,
        intervals="profile",
        derive={"r": "a/b", "s": "max(a,b)"},
    )
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


def test_text_is_the_default(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("x,y\n0,1\n1,2\n2,5\n3,6\n4,\n")
    assert main(["fit", str(tmp_path / "a.csv"), "y ~ x"]) == 0
    page = capsys.readouterr().out
    assert "y = 0.800 + 1.80·x" in page
    assert "x 1.80 0.28 6.36 0.024 0.58 to 3.02" in " ".join(page.split())
    assert "row 5" in page


def test_the_suffix_picks_the_form_and_every_digit_is_kept(path, tmp_path):
    expected = regstudio.fit(path, "y ~ x").to_dict()
    for name in ("out.csv", "out.json"):
        assert main(["fit", path, "y ~ x", "--output", str(tmp_path / name)]) == 0
    assert json.loads((tmp_path / "out.json").read_text()) == expected
    assert pd.read_csv(tmp_path / "out.csv").to_dict("records") == expected["parameters"]


def test_a_name_never_becomes_a_spreadsheet_formula(tmp_path):
    (tmp_path / "a.csv").write_text('"=1+1,µ",y\n0,1\n1,2\n2,5\n', "utf-8")
    main(["fit", str(tmp_path / "a.csv"), "y ~ `=1+1,µ`", "--output", str(tmp_path / "b.csv")])
    rows = list(csv.reader((tmp_path / "b.csv").read_text("utf-8-sig").splitlines()))
    assert rows[2][:2] == ["'=1+1,µ", "2"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["y ~ q"], "no column named q"),
        ([], "MODEL"),
        (["y ~ x", "--learn", "1"], "--learn"),
        (["y ~ x", "--start", "x"], "a=1"),
        (["y ~ x", "--output", "out.docx"], ".json"),
        (["y ~ x", "--output", "no/such/folder.csv"], "cannot be written"),
        (["y ~ x", "--output", "study.csv"], "holds the data"),
    ],
)
def test_bad_input_is_one_message_and_status_two(path, tmp_path, monkeypatch, capsys, words, said):
    monkeypatch.chdir(tmp_path)
    before = (tmp_path / "study.csv").read_bytes()
    assert main(["fit", path, *words]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("regstudio: ")) == ("", 1)
    assert said in output.err
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"study.csv": before}


def test_backticks_quote_a_name_in_a_start():
    assert assignments("`a, b=`=1, x^2 = -2e3") == {"a, b=": 1, "x^2": -2000}


def test_the_window_takes_the_same_options():
    [file], options, spec = parse_launch(["a.csv", "--decimal", ",", "y ~ x", "--method", "gd"])
    assert (file.name, options.decimal, spec.model, spec.method) == ("a.csv", ",", "y ~ x", "gd")


@pytest.mark.parametrize("model", [[], ["y ~ x"]])
def test_the_window_takes_several_files(path, model):
    files, _, spec = parse_launch(["a.txt", "b.txt", str(path), *model])
    assert [*map(str, files)] == ["a.txt", "b.txt", str(path)]
    assert spec.model == "".join(model)


def test_fitting_never_imports_qt(path):
    command = [sys.executable, "-X", "importtime", "-m", "regstudio", "fit", path, "y ~ x"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "regstudio.fitting.fit" in imports
    assert "PySide6" not in imports
    assert "scipy.stats" not in imports


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, regstudio; print({'numpy', 'pandas', 'PySide6'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
