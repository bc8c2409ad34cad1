"""How the window reads files of which nothing has been said: it does whatever they plainly need.

What it chose is written into the reading options, so that it can be seen, changed and repeated.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from regstudio.data.options import NO_POINTING, Reading, ReadOptions, Source
from regstudio.data.replicates import has_plain_replicates
from regstudio.data.table import NaturalKey, natural_key
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.project.arrivals import Arrival
from regstudio.project.dataset import Dataset
from regstudio.project.opening import opened, reading_of

MOST_TAKEN = 3
"""The most numbers that are taken unasked from the files' names and lines."""
STACKED = Note(
    "replicates",
    "The columns under each name were taken for replicates, and each value has a row.",
    Remedy("Keep them side by side", {"replicates": False}),
)


def first_arrival(
    sources: tuple[Source, ...], options: ReadOptions, earlier: ReadOptions, progress: Progress
) -> Arrival:
    """Read sources in the order of their names, as a plate or as replicates if they plainly are.

    Several files give the numbers that the `earlier` options took, or else those with a unit.
    """
    from regstudio.data.readers import is_a_plate

    sources = tuple(sorted(sources, key=_place))
    is_pointed_at = any(getattr(options, name) for name in NO_POINTING)
    if not is_pointed_at and is_a_plate(sources[0], options, progress):
        options = replace(options, plates=True)
    reading = reading_of(sources, options, progress)
    wanted = options
    if not options.plates and has_plain_replicates(reading.table):
        wanted = replace(wanted, replicates=True)
    if not options.file_numbers:
        wanted = replace(wanted, file_numbers=_keys_to_take(reading, earlier))
    if wanted != options:
        with suppress(InputError):  # the files may not all be alike
            again = reading_of(sources, wanted, progress)
            notes = (*again.notes, STACKED) if wanted.replicates else again.notes
            return Arrival(replace(again, notes=notes), sources, wanted)
    return Arrival(reading, sources, options)


def first_arrivals(
    sources: tuple[Source, ...], options: ReadOptions, earlier: ReadOptions, progress: Progress
) -> list[Arrival]:
    """Read sources as `first_arrival` does, but keep apart those that have different columns."""
    whole = first_arrival(sources, options, earlier, progress)
    if not any(note.code == "columns-differ" for note in whole.reading.notes):
        return [whole]
    kinds: dict[frozenset[str], list[Source]] = {}
    for source in whole.sources:
        names = frozenset(
            first_arrival((source,), options, earlier, progress).reading.table.by_name
        )
        kind = next((known for known in kinds if _are_alike(known, names)), names)
        kinds.setdefault(kind, []).append(source)
    if len(kinds) == 1:
        return [whole]
    return [first_arrival(tuple(alike), options, earlier, progress) for alike in kinds.values()]


def first_dataset(path: Path, progress: Progress) -> Dataset:
    """Make the dataset that opening a file gives."""
    return opened(*first_arrival((path,), ReadOptions(), ReadOptions(), progress))


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Say whether the table with fewer columns has more than half of them in the other."""
    return 2 * len(one & other) > min(len(one), len(other))


def _place(source: Source) -> list[NaturalKey]:
    return [*map(natural_key, source.parts)] if isinstance(source, Path) else []


def _keys_to_take(reading: Reading, earlier: ReadOptions) -> tuple[str, ...]:
    offered = [number.key for number in reading.file_numbers]
    if earlier.file_numbers and set(earlier.file_numbers) <= set(offered):
        return earlier.file_numbers
    return tuple(number.key for number in reading.file_numbers if number.is_plain)[:MOST_TAKEN]
