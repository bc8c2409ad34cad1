"""Notes the fits whose unchanged text takes in other columns of new data, as `y ~ .` does."""

from collections.abc import Iterator

from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import listed
from regstudio.fitting.resolve.frame import statement_of
from regstudio.project.dataset import Dataset

CODE = "columns-changed"


def column_notes(previous: Dataset, dataset: Dataset) -> Iterator[Note]:
    """Yield a note on each model that uses other columns than it did in the previous dataset."""
    for earlier, saved, title in zip(previous.fits, dataset.fits, dataset.titles, strict=True):
        try:
            before = statement_of(previous.table, earlier.spec).columns
            after = statement_of(dataset.table, saved.spec).columns
        except InputError:  # the fit says so itself
            continue
        if added := [name for name in after if name not in before]:
            message = f"With the new data, {title} also uses {listed(added)}."
            yield Note(CODE, f"{message} It is no longer the same model.", columns=tuple(added))
        if lost := [name for name in before if name not in after]:
            message = f"The new data lack {listed(lost)}, which {title} used."
            yield Note(CODE, f"{message} It is no longer the same model.")
