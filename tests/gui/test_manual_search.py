"""The manual's search, and the topics by which the window links to it."""

import ast
import re
from pathlib import Path

import pytest

import regstudio
from regstudio.export.statistic_text import STATISTICS
from regstudio.fitting.diagnosis.severity import DOUBTS
from regstudio.fitting.screening import Verdict
from regstudio.gui.manual import topics
from regstudio.gui.manual.entries import entries, entries_in, entry_for, plain
from regstudio.gui.manual.pages import MAINTAINERS, REFERENCE, TUTORIALS, pages
from regstudio.gui.manual.search import search

PAGES = {
    "architecture": "# Architecture\n\n## Residual\n\nA class.",
    "glossary": "# Glossary\n\n**Fit.** A curve.\n\n**Residual.** What a fit\nleaves over.\n",
    "plots": (
        "# Plots\n\n" + "Words first. " * 9 + "A [residual](other.md) is drawn in **blue**.\n\n"
        "## Residuals by row\n\n```\n# no heading\n```\n\n"
        "| Name | Meaning |\n|---|---|\n| R² (`r_squared`) | The share explained |\n"
    ),
}
ENTRIES = [entry for page, text in PAGES.items() for entry in entries_in(page, text)]


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("residuals", ["Residual", "Residuals by row", "Residual", "Plots"]),
        ("BLUE resid", ["Plots"]),
        ("what is r2?", ["R² (r_squared)"]),
        ("r squared", ["R² (r_squared)"]),
        ("heading", ["Residuals by row"]),
        ("blue row", []),
        ("sidual", []),
        ("other.md", []),
        ("(*[", []),
        (" ", []),
    ],
)
def test_the_search_ranks_what_holds_every_word(query, titles):
    assert [hit.entry.title for hit in search(query, ENTRIES)] == titles


def test_the_glossary_comes_first():
    assert search("residual", ENTRIES)[0].entry.page == "glossary"


def test_a_snippet_is_plain_text_around_the_match():
    (hit,) = search("blue", ENTRIES)
    assert hit.snippet == "…is drawn in blue."


def test_a_snippet_has_no_marks_of_lists_or_italics():
    assert plain("- An *odds ratio*.\n2. Type `a*b*x`") == "An odds ratio. Type a*b*x"


@pytest.mark.parametrize(
    ("question", "title"),
    [
        ("what is p", "p-value"),
        ("standard deviation", "SD, SEM"),
        ("error bars", "Show error bars"),
        ("log axis", "Use a log axis"),
        ("remove a point", "Exclude a point"),
        ("how do I save a graph", "Save a plot as a picture"),
    ],
)
def test_a_question_in_other_words_finds_its_answer_first(question, title):
    assert search(question, entries())[0].entry.title == title


@pytest.mark.parametrize(
    ("word", "page"),
    [
        ("project", "exports"),
        ("predict", "validating"),
        ("merge", "tables"),
        ("missing values", "models"),
        *((word, "window") for word in ("undo", "sort", "open", "dark", "fix a parameter")),
    ],
)
def test_a_plain_word_leads_to_the_page_for_the_window(word, page):
    assert search(word, entries())[0].entry.page == page


def codes_in(source):
    """Yield the codes of a module's notes.

    Where a code is computed, every constant of the module that could be one counts.
    """
    nodes = list(ast.walk(ast.parse(source)))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    for code in (call.args[0] for call in calls if getattr(call.func, "id", "") == "Note"):
        if isinstance(code, ast.Constant):
            yield code.value
        else:
            texts = (str(node.value) for node in nodes if isinstance(node, ast.Constant))
            yield from (text for text in texts if re.fullmatch("[a-z]+(-[a-z]+)+", text))


def test_every_note_is_explained_under_the_right_heading_and_no_other_is():
    sources = [path.read_text("utf-8") for path in Path(regstudio.__file__).parent.rglob("*.py")]
    codes = {code for source in sources if "Note(" in source for code in codes_in(source)}
    codes |= set(DOUBTS)
    assert [code for code in codes if not entry_for(topics.note_topic(code))] == []
    doubts, remarks = pages()["notes"].split("\n## Remarks", 1)
    assert set(re.findall(r"^###.*`(.+)`", doubts, re.MULTILINE)) == set(DOUBTS)
    remarks = [one for one in entries_in("notes", f"## {remarks}") if one.term]
    assert {key for one in remarks for key in one.keys} == codes - set(DOUBTS)


def test_every_statistic_verdict_and_column_is_explained():
    named = [value for name, value in vars(topics).items() if name.isupper() and type(value) is str]
    wanted = [
        *named,
        *topics.PARAMETER_COLUMNS,
        *map(topics.statistic_topic, STATISTICS),
        *map(topics.group_verdict_topic, Verdict),
    ]
    assert [topic for topic in wanted if not entry_for(topic)] == []


def test_every_page_has_its_place_in_the_contents():
    assert {entry.page for entry in entries()} <= {*TUTORIALS, *REFERENCE, *MAINTAINERS}
