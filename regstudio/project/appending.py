"""Puts the rows of further files under those of a dataset."""

from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np

from regstudio.data.options import Reading, Source
from regstudio.data.table import Table, text_column
from regstudio.feedback.errors import InputError
from regstudio.project.changed_columns import column_notes
from regstudio.project.column_edits import add_columns
from regstudio.project.computed import with_table
from regstudio.project.dataset import Dataset, Origin, numbered_apart
from regstudio.project.group_choices import after_appending
from regstudio.project.next_plate import layout_notes, ready_for
from regstudio.project.opening import FILE, with_file_column, with_note, with_steps_repeated


def appended(dataset: Dataset, reading: Reading, sources: tuple[Source, ...]) -> Dataset:
    """Return a dataset with more rows. Its fits, exclusions, typed cells and column steps stay.

    The earlier files are not read again. A column `file` says where each row came from.
    """
    from regstudio.data.reading.stacking import stacked

    previous = dataset
    origin = dataset.origin
    title = Origin(sources).title
    if repeated := [one for one in sources if one in origin.sources]:
        raise InputError(f"The rows of {Origin(tuple(repeated)).title} are in this table already.")
    own_names = origin.columns or set(dataset.table.by_name)
    if own_names.isdisjoint(reading.table.by_name.keys() - {FILE}):
        raise InputError(f"{title} has none of this table's columns. Add it as a table instead.")
    raw = reading.table if sources[1:] else with_file_column(reading.table, title)
    raw = _labeled_apart(raw, origin.sources, sources)
    own_notes = (
        replace(note, message=f"{title}: {note.message}")
        for note in (*reading.notes, *layout_notes(dataset, raw))
    )
    labels = raw.columns[-1].name
    if labels not in origin.columns:
        dataset = _with_file_column(dataset)
    dataset = ready_for(dataset, labels)
    new = replace(dataset, table=raw, excluded=np.zeros(len(raw), bool), origin=Origin())
    new = with_steps_repeated(new)
    both, notes = stacked([dataset.table, new.table], [dataset.title, title])
    formulas = {column.name: column.formula for column in dataset.table.columns}
    names = dict.fromkeys([*dataset.table.by_name, *new.table.by_name])
    columns = (replace(both.by_name[name], formula=formulas.get(name, "")) for name in names)
    fits, lapses = after_appending(dataset, new.table)
    origin = replace(
        origin,
        sources=(*origin.sources, *sources),
        notes=(*origin.notes, *own_notes, *new.origin.notes, *notes, *lapses),
        columns=origin.columns.union(raw.by_name),
    )
    excluded = np.concatenate([dataset.excluded, new.excluded])
    longer = with_table(replace(dataset, origin=origin, fits=fits), Table(tuple(columns)), excluded)
    return reduce(with_note, column_notes(previous, longer), longer)


def _with_file_column(dataset: Dataset) -> Dataset:
    """Add the column `file` before any computed ones, so that their formulas can use it."""
    added = with_file_column(dataset.table, dataset.origin.title).columns[-1]
    dataset = add_columns(dataset, [added])
    columns = list(dataset.table.columns)
    place = next((n for n, column in enumerate(columns) if column.formula), len(columns))
    columns.insert(place, columns.pop())
    return replace(dataset, table=Table(tuple(columns)))


def _labeled_apart(table: Table, earlier: tuple[Source, ...], sources: tuple[Source, ...]) -> Table:
    """Change the labels in a table's last column that an earlier source has, as in day2/a.csv."""
    taken = [Origin((source,)).title for source in earlier]
    labels = table.columns[-1]
    folders = {one.name: one.parent.name for one in sources if isinstance(one, Path)}
    wanted = (
        f"{folders[label]}/{label}" if label in taken and label in folders else label
        for label in labels.levels
    )
    apart = numbered_apart([*taken, *wanted])[len(taken) :]
    return Table((*table.columns[:-1], text_column(labels.name, labels.values, apart)))
