import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_lists_every_package():
    """The list is explicit because `resources` and `docs` lie outside the package's folder."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (file.parent.relative_to(ROOT) for file in (ROOT / "regstudio").rglob("*.py"))
    assert set(listed) == {".".join(folder.parts) for folder in folders} | {
        "regstudio.resources",
        "regstudio.docs",
    }
