"""The search of the manual, which ranks the entries that hold every word that was typed."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from regstudio.gui.manual.entries import Entry
from regstudio.gui.manual.pages import GLOSSARY, MAINTAINERS, REFERENCE

SNIPPET_LENGTH = 66
SNIPPET_LEAD = 12
"""The characters of a snippet that come before the first match."""
FILLER = re.compile("an?|are|can|do|does|for|how|i|in|is|my|of|the|to|what|why")
"""The words of a question that say nothing about its subject."""
SYNONYMS = {
    "chart": ("plot", "figure"),
    "colour": ("color",),
    "delete": ("exclude", "remove"),
    "filter": ("leave rows out",),
    "graph": ("plot", "figure"),
    "image": ("picture", "figure"),
    "merge": ("join",),
    "remove": ("exclude",),
}
"""The manual's words for some that a reader may type."""
NOTES = "notes"
"""The page whose titles name faults, which mention a topic and do not explain it."""
BACKGROUND = (*MAINTAINERS, "accuracy")
"""The pages whose rows name a topic only to say how it was built or measured."""
SPECIALIZED = (*BACKGROUND, "interface")
"""The pages that a user of the window wants last."""
WHOLE_WORD = r"(?:e?s|ed|ing)?(?![^\W_])"
"""The endings with which a word is still the same word, as "predictor" is not "predict"."""
ANY_ENDING = r"[^\W_]*"
PHRASE_GAP = r"\W+(?:\w{1,3}\W+)?"
"""What may stand between two words of a phrase: at most one short word, such as "the"."""
SAME_CHARACTERS = {"2": "[2²]", "-": "[-_ −]", "_": "[-_ ]"}


class Hit(NamedTuple):
    """An entry that was found, with the part of its text that shows why."""

    entry: Entry
    snippet: str


def patterns_of(query: str, ending: str = ANY_ENDING) -> list[re.Pattern[str]]:
    """Return a pattern for each word of a query. It matches the start of a word, in any case."""
    words = [word for typed in query.lower().split() if (word := typed.strip('?,."'))]
    telling = [word for word in words if not FILLER.fullmatch(word)] or words
    return [_pattern(word, ending) for word in telling]


def _pattern(word: str, ending: str) -> re.Pattern[str]:
    if len(word) > 4 and not word.endswith("ss"):
        word = word.removesuffix("s")  # so that a plural finds its singular
    letters = "".join(SAME_CHARACTERS.get(letter) or re.escape(letter) for letter in word)
    choices = "|".join([letters, *SYNONYMS.get(word, ())])
    if len(word) == 1:
        ending = r"(?![^\W_])"  # "R" must not find "row"
    return re.compile(rf"(?<![^\W_])(?:{choices}){ending}", re.IGNORECASE)


def search(query: str, entries: Iterable[Entry]) -> list[Hit]:
    """Return the entries that hold every word of a query in any order, the best first."""
    patterns = patterns_of(query)
    if not patterns:
        return []
    phrase = re.compile(PHRASE_GAP.join(one.pattern for one in patterns), re.IGNORECASE)
    found = [entry for entry in entries if _matches(entry, patterns, phrase)]
    # A term leads to the very line, so its section would only repeat it.
    with_a_term = {(entry.page, entry.heading) for entry in found if entry.term}
    found = [
        entry
        for entry in found
        if entry.term
        or _count_in(entry.title, patterns)
        or (entry.page, entry.heading) not in with_a_term
    ]
    whole_words = patterns_of(query, WHOLE_WORD)
    found.sort(key=lambda entry: _rank(entry, patterns, whole_words, phrase), reverse=True)
    return [
        Hit(entry, snippet_of(entry.text, [phrase] if phrase.search(entry.text) else patterns))
        for entry in found
    ]


def _count_in(text: str, patterns: Sequence[re.Pattern[str]]) -> int:
    return sum(1 for pattern in patterns if pattern.search(text))


def _matches(entry: Entry, patterns: Sequence[re.Pattern[str]], phrase: re.Pattern[str]) -> bool:
    """Say whether an entry holds every word.

    A term also needs one of them in its own name, or else several of them as a phrase.
    """
    if entry.page == GLOSSARY and not entry.term:
        return False  # its sections are only letters of the alphabet
    if entry.term and not _count_in(entry.term, patterns):
        return len(patterns) > 1 and bool(phrase.search(entry.text))
    return _count_in(f"{entry.title} {entry.text}", patterns) == len(patterns)


def _rank(
    entry: Entry,
    patterns: Sequence[re.Pattern[str]],
    whole_words: Sequence[re.Pattern[str]],
    phrase: re.Pattern[str],
) -> tuple[float, ...]:
    """Return a key that is larger for a better entry. Each part breaks the ties of the last."""
    title = "" if entry.term and entry.page in BACKGROUND else entry.title
    in_title = _count_in(title, patterns)
    is_whole_title = in_title == len(patterns)
    has_phrase = len(patterns) > 1 and bool(phrase.search(entry.text))
    mentions = min(len(pattern.findall(entry.text)) for pattern in patterns)
    return (
        is_whole_title,
        entry.page not in SPECIALIZED,
        _count_in(title, whole_words) == len(patterns),
        is_whole_title and entry.page == GLOSSARY,
        is_whole_title and not entry.term,
        is_whole_title and not title.startswith("--"),
        is_whole_title and entry.page in REFERENCE and entry.page != NOTES,
        is_whole_title and -len(entry.title),
        has_phrase,
        has_phrase and entry.page == GLOSSARY,
        in_title,
        mentions,
    )


def snippet_of(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> str:
    """Return the whole words around the first match, or else those that open the text."""
    first = min((found.start() for one in patterns if (found := one.search(text))), default=0)
    if first > 2 * SNIPPET_LEAD:
        text = "…" + text[text.rfind(" ", 0, first - SNIPPET_LEAD) + 1 :]
    if len(text) > SNIPPET_LENGTH:
        text = text[:SNIPPET_LENGTH].rpartition(" ")[0] + "…"
    return text
