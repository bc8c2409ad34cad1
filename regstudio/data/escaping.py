"""The apostrophe that keeps a spreadsheet from running a text as a formula, and its removal."""

import re

_NEEDS_APOSTROPHE = re.compile(r"'*\s*[-+=@]")
"""The start of a formula. Apostrophes before it count too, so that a text's own are kept."""


def escaped(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run, such as -/- or =A1."""
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) else text


def unescaped(text: str) -> str:
    """Remove the apostrophe that `escaped` adds. Any other stays, as in '90s."""
    return text[1:] if text.startswith("'") and _NEEDS_APOSTROPHE.match(text) else text
