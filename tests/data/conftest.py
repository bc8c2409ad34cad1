import pytest

from regstudio.data.cells import cell_texts
from regstudio.data.options import Pasted, Reading, ReadOptions
from regstudio.data.readers import read_table
from regstudio.feedback.progress import Progress


class Outcome:
    """A reading, in forms that are easy to compare."""

    def __init__(self, reading: Reading):
        self.table = reading.table
        self.notes = reading.notes
        self.guessed = reading.guessed
        self.codes = [note.code for note in reading.notes]
        self.said = " ".join(note.message for note in reading.notes)

    def __getitem__(self, name):
        return self.table.by_name[name]

    @property
    def text(self):
        """The table as it would be shown: `x,y|1,2|3,4`."""
        columns = [[column.name, *cell_texts(column)] for column in self.table.columns]
        return "|".join(",".join(row) for row in zip(*columns, strict=True))


@pytest.fixture(scope="session")
def read():
    """Read paths, or texts as if they were pasted."""

    def read(*sources, progress=None, **options):
        sources = [Pasted(each) if isinstance(each, str) else each for each in sources]
        return Outcome(read_table(sources, ReadOptions(**options), progress or Progress()))

    return read
