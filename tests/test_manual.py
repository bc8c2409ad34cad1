import inspect
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm

import regstudio
from regstudio.__main__ import main
from regstudio.data.options import ReadOptions
from regstudio.figures.names import SETTINGS
from regstudio.fitting.request.spec import FitSpec
from regstudio.gui.manual.entries import anchor_of
from regstudio.models.families.registry import FAMILIES
from regstudio.models.links import LINKS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def test_the_python_examples_run():
    examples = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    output = subprocess.check_output(
        [sys.executable, "-c", "\n".join(examples)], cwd=ROOT, text=True
    )
    assert output.count("pi_high") == len(examples)


def test_the_commands_run(monkeypatch, tmp_path):
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^uv run regstudio ((?:fit|simulate) .*)$", MANUAL, re.MULTILINE)
    assert {main(shlex.split(command)) for command in commands} == {0}


@pytest.mark.parametrize(
    ("options", "function", "name"),
    [(FitSpec, regstudio.fit, "interface.md"), (ReadOptions, regstudio.read, "importing.md")],
)
def test_every_option_is_a_keyword_and_is_in_the_manual(options, function, name):
    page = (ROOT / "docs" / name).read_text("utf-8")
    keywords = inspect.signature(function).parameters
    for option in fields(options):
        if option.metadata:
            assert option.name in keywords
            assert re.search(f"`--(no-)?{option.name.replace('_', '-')}\\b", page)


def test_every_setting_of_a_figure_is_in_the_manual():
    page = (ROOT / "docs" / "figures.md").read_text("utf-8")
    assert [
        name for name in SETTINGS if not re.search(f'[`"]{re.sub("^y_", "x_", name)}[`=]', page)
    ] == []


def test_every_family_and_link_is_in_the_manual():
    page = (ROOT / "docs" / "likelihood.md").read_text("utf-8")
    assert [name for name in (*FAMILIES, *LINKS) if f"\n| `{name}` |" not in page] == []


def test_the_family_that_the_architecture_shows_gives_the_right_deviance(tmp_path, monkeypatch):
    (source,) = re.findall(r"```py\n(.*?)```", MANUAL, re.DOTALL)
    (tmp_path / "exponential.py").write_text(source, "utf-8")
    family = runpy.run_path(str(tmp_path / "exponential.py"))["Exponential"]()
    monkeypatch.setitem(FAMILIES, family.name, family)
    x = np.linspace(0, 2, 80)
    y = np.random.default_rng(0).exponential(np.exp(1 + x))

    result = regstudio.fit({"x": x, "y": y}, "y ~ x", family=family.name)
    oracle = sm.GLM(y, sm.add_constant(x), sm.families.Gamma(sm.families.links.Log())).fit(
        tol=1e-13
    )
    assert result.to_dict()["statistics"]["deviance"] == pytest.approx(oracle.deviance)
    predicted = result.predict({"x": x})
    assert ((predicted.pi_low < y) & (y < predicted.pi_high)).mean() == pytest.approx(
        0.95, abs=0.04
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            text = (page.parent / target if target else page).read_text("utf-8")
            assert anchor in map(anchor_of, re.findall("^#+ (.*)", text, re.MULTILINE))
