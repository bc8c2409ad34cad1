"""Which notes put a fit in doubt, and the order in which notes are read."""

from collections.abc import Iterable

from regstudio.feedback.notes import Note

DOUBTS = (
    # There is no answer.
    "group-failed",
    "group-undetermined",
    "distant-origin",
    "diverged",
    "no-optimum",
    "separation",
    "stalled",
    "max-steps",
    "cancelled",
    "result-changed",
    # The answer may be to another question than the one that was meant.
    "source-in-doubt",
    "column-in-doubt",
    "unmatched-rows",
    "near-miss",
    "header-in-doubt",
    "file-number-missing",
    "layout-in-doubt",
    "units-changed",
    "columns-changed",
    "unreadable-cells",
    "level-or-missing",
    "number-or-missing",
    "number-or-date",
    "clock-in-doubt",
    "century-in-doubt",
    "daylight-saving",
    "levels-differ-in-case",
    "collinear",
    "not-identifiable",
    "full-leverage",
    "no-residual-df",
    "too-many-weights",
    "nothing-learned",
    "unstandardized",
    # The estimates may be wrong.
    "spread-vanishes",
    "poor-fit",
    "counts",
    "influential-row",
    "outlier",
    "curvature",
    "impossible-probability",
    "other-minimum",
    "out-of-range",
    "poorly-determined",
    # The intervals may be wrong.
    "serial-correlation",
    "overdispersion",
    "uneven-spread",
    "near-collinear",
    "at-bound",
    "at-corner",
    "small-sample",
    "chosen-on-data",
)
"""The codes of the notes that cast doubt, the worst first. Any other note only informs."""
_RANKS = {code: rank for rank, code in enumerate(DOUBTS)}


def is_doubt(note: Note) -> bool:
    """Say whether a note is a reason not to trust the numbers."""
    return note.code in _RANKS


def worst_first(notes: Iterable[Note]) -> list[Note]:
    """Sort some notes. Those that are equally bad keep their order."""
    return sorted(notes, key=lambda note: _RANKS.get(note.code, len(_RANKS)))
