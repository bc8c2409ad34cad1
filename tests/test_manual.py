import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from regstudio.__main__ import main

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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            text = (page.parent / target).read_text("utf-8").lower()
            assert f"# {anchor.replace('-', ' ')}\n" in text
