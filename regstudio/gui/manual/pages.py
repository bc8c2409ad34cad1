"""The pages of the manual, and their order in the table of contents."""

from functools import cache
from importlib.resources import files
from pathlib import Path

FOLDER = Path(str(files("regstudio.docs")))
GLOSSARY = "glossary"
TUTORIALS = (
    "tour",
    "tutorial-plate",
    "tutorial-screen",
    "tutorial-classifier",
    "coming-from",
    GLOSSARY,
)
REFERENCE = (
    "window",
    "importing",
    "models",
    "curves",
    "finding",
    "likelihood",
    "noise",
    "classes",
    "censoring",
    "replicates",
    "penalties",
    "networks",
    "engines",
    "explore",
    "results",
    "notes",
    "comparing",
    "validating",
    "plates",
    "unknowns",
    "screens",
    "tables",
    "figures",
    "exports",
    "lessons",
    "accuracy",
    "interface",
    "installing",
)
MAINTAINERS = ("architecture", "performance")


@cache
def pages() -> dict[str, str]:
    """Return the Markdown of each page, by the name of its file."""
    return {path.stem: path.read_text("utf-8") for path in sorted(FOLDER.glob("*.md"))}


def title_of(page: str) -> str:
    """Return the first heading of a page."""
    return pages()[page].partition("\n")[0].removeprefix("# ")


def contents() -> dict[str, list[str]]:
    """Return the names of the pages, under the headings of the table of contents."""
    listed = {*TUTORIALS, *REFERENCE, *MAINTAINERS}
    unlisted = [page for page in pages() if page not in listed]
    groups = {
        "Tutorials": TUTORIALS,
        "Reference": (*REFERENCE, *unlisted),
        "For maintainers": MAINTAINERS,
    }
    return {title: [page for page in group if page in pages()] for title, group in groups.items()}
