"""Makes a dataset from a table that was just read, keeping what still applies of the last one."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from regstudio.data.options import Reading, ReadOptions, Source
from regstudio.data.replicates import GROUP
from regstudio.data.table import Column, Table, with_alphabetical_levels
from regstudio.data.units import changed_units
from regstudio.expressions.tokens import quote_name
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import counted
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import statement_of
from regstudio.models.families.binomial import BINOMIAL
from regstudio.models.families.multinomial import MULTINOMIAL
from regstudio.models.first_guess import first_guess, has_several_classes, has_two_classes
from regstudio.models.screen_guess import bends, dose_model, screen_guess
from regstudio.project import changed_columns, group_choices
from regstudio.project.chosen import without_found_starts
from regstudio.project.column_edits import after_steps, apply_step
from regstudio.project.dataset import Dataset, HeldOutFile, Origin, SavedFit
from regstudio.project.examples import RESOURCES, Example
from regstudio.project.fit_edits import with_options
from regstudio.project.next_plate import layout_notes, plates_column, ready_for
from regstudio.project.plate_edits import readings_of, with_file_layout
from regstudio.project.row_edits import set_excluded

NO_MODEL = FitSpec("")
EXCLUSIONS_LOST = Note(
    "exclusions-lost",
    "The rows that were excluded from the earlier data are not excluded from these.",
)
RERUN_CODES = (
    "files-skipped",
    "table-kept",
    "edit-skipped",
    "grid-renamed",
    "units-changed",
    "file-number-missing",
    changed_columns.CODE,
    group_choices.CODE,
)
"""The codes of the notes that say how a run on new data differs from the earlier one."""
FILE = "file"
"""The name of the column that says which of several stacked files a row came from."""
FEWEST_ROWS_A_GROUP = 3
"""The rows that stacked files need, on average, to open as groups."""


def blank_dataset() -> Dataset:
    """Make a dataset with empty columns x and y, to type into."""
    table = Table((Column("x", np.empty(0)), Column("y", np.empty(0))))
    return dataset_of(table, FitSpec("y ~ x"))


def dataset_of(table: Table, spec: FitSpec, origin: Origin | None = None) -> Dataset:
    """Make a dataset of a table and one fit, with no excluded rows."""
    return Dataset(table, (SavedFit(spec),), np.zeros(len(table), bool), origin or Origin())


def opened(
    reading: Reading,
    sources: tuple[Source, ...],
    options: ReadOptions,
    previous: Dataset | None = None,
    spec: FitSpec = NO_MODEL,
) -> Dataset:
    """Make a dataset from a table that was just read.

    A model in `spec` is used as it is. Otherwise the previous fits are kept if they suit the table.
    When a file is read again they are kept even if they do not, and then say what is missing.
    """
    origin = Origin(sources, options, reading.notes, frozenset(reading.table.by_name))
    dataset = dataset_of(reading.table, spec, origin)
    if spec.model:
        return dataset
    if previous and (previous.origin.columns <= origin.columns or _same_file(previous, dataset)):
        carried = carried_over(previous, dataset)
        with suppress(InputError):
            statement_of(carried.table, carried.spec)
            return carried
        if _same_file(previous, dataset):
            # A guess that was made on a wrong reading is made again once that has been mended.
            is_guess = previous.spec.model == _first_spec(previous).model
            if previous.spec.model and not (is_guess and options != previous.origin.options):
                return carried
            guess = _first_spec(carried)
            guessed = with_options(
                carried, model=guess.model, family=guess.family, by=guess.by or carried.spec.by
            )
            return guessed if guessed.steps else with_file_layout(guessed)
    return with_file_layout(dataset.with_spec(_first_spec(dataset, spec)))


def _first_spec(dataset: Dataset, spec: FitSpec = NO_MODEL) -> FitSpec:
    """Guess a request. Replicates are fitted by their group, and stacked files each alone."""
    table = dataset.table
    origin = dataset.origin
    by = table.by_name.get(GROUP if origin.options.replicates else FILE)
    if origin.options.plates and (readings := readings_of(table)):
        # A plate has only its mean to fit, until it has a layout.
        return replace(spec, model=f"{quote_name(readings[0])} ~ 1", by=by.name if by else spec.by)
    if not (origin.options.replicates or origin.sources[1:]) or by is None or spec.by:
        return guessed_spec(table, spec)
    # What is the same throughout a group can explain nothing in it.
    within = Table(tuple(one for one in table.columns if _varies_within(one, by)))
    guess = guessed_spec(within, spec) if within.columns else NO_MODEL
    if not (guess.model and by.levels[1:]) or len(table) < FEWEST_ROWS_A_GROUP * len(by.levels):
        return guessed_spec(table, spec)
    formula = first_guess(within)
    if formula and spec == NO_MODEL and (model := dose_model(within, formula)):
        guess = replace(spec, model=model) if bends(within, formula) else guess
    return replace(guess, by=by.name)


def _varies_within(column: Column, groups: Column) -> bool:
    """Say whether a column changes within any group, where a group's rows are together."""
    return bool(((np.abs(np.diff(column.values)) > 0) & (np.diff(groups.values) == 0)).any())


def guessed_spec(table: Table, spec: FitSpec = NO_MODEL) -> FitSpec:
    """Return a request with the first guess as its model, which is logistic for classes.

    Options that were given without a model stay, and may rule a logistic model out.
    """
    formula = first_guess(table)
    if formula and spec.method != "ols" and spec.by not in formula.columns:
        response = table.by_name[formula.columns[0]]
        for family, suits in ((BINOMIAL, has_two_classes), (MULTINOMIAL, has_several_classes)):
            if suits(response) and spec.family in (NO_MODEL.family, family.name):
                with suppress(InputError):
                    return replace(spec, model=str(formula), family=family.name)
    if formula and spec == NO_MODEL and (screen := screen_guess(table, formula)):
        model, by = screen
        return replace(spec, model=model, by=by)
    return replace(spec, model=str(first_guess(table, with_classes=False) or ""))


def requested(
    reading: Reading, sources: tuple[Source, ...], options: ReadOptions, spec: FitSpec
) -> Dataset:
    """Make the dataset of a fit that a command or a Python call asks for."""
    reading = replace(reading, table=with_alphabetical_levels(reading.table))
    return opened(reading, sources, options, spec=spec)


def reading_of(sources: tuple[Source, ...], options: ReadOptions, progress: Progress) -> Reading:
    """Read a table from its sources, importing the readers only when they are first needed."""
    from regstudio.data.readers import read_table  # pandas takes 0.4 s to import

    return read_table(sources, options, progress)


def reading_like(previous: Dataset, reading: Reading, sources: tuple[Source, ...]) -> Reading:
    """Give one file the columns that stacking adds, if it takes the place of several.

    A plate's grid takes the name of the earlier one's, since a title may name the plate itself.
    """
    gone = previous.origin.columns.intersection(readings_of(previous.table))
    gone -= reading.table.by_name.keys()
    new = set(readings_of(reading.table)) - previous.origin.columns
    if previous.origin.options.plates and len(gone) == len(new) == 1:
        [old_name] = gone
        [new_name] = new
        columns = (replace(c, name=old_name) if c.name in new else c for c in reading.table.columns)
        note = Note("grid-renamed", f"The grid {new_name} takes the place of {old_name}.")
        reading = replace(reading, table=Table(tuple(columns)), notes=(*reading.notes, note))
    if FILE in reading.table.by_name or FILE not in previous.origin.columns:
        return reading
    return replace(reading, table=with_file_column(reading.table, Origin(sources).title))


def with_file_column(table: Table, label: str) -> Table:
    """Add the column that stacking adds, with the name of a table's only source."""
    from regstudio.data.reading.stacking import stacked

    return stacked([table], [label])[0]


def shipped_dataset(file: str, spec: FitSpec, progress: Progress) -> Dataset:
    """Make a dataset of a request, and of a data file that ships with the program."""
    sources = (RESOURCES / "examples" / file,)
    options = ReadOptions()
    return opened(reading_of(sources, options, progress), sources, options, spec=spec)


def example_dataset(example: Example, progress: Progress) -> Dataset:
    """Make the dataset of an example, with its guide."""
    dataset = shipped_dataset(example.file, FitSpec(**example.request), progress)
    return replace(dataset, origin=replace(dataset.origin, guide=example.look))


def options_for_another_file(dataset: Dataset) -> ReadOptions:
    """Return what was said of the project's file that holds for another, laid out in any way."""
    own = dataset.origin.options
    return ReadOptions(
        missing=own.missing,
        date_order=own.date_order,
        time_format=own.time_format,
        plates=own.plates,
        replicates=own.replicates,
        file_numbers=own.file_numbers,
    )


def with_test_file(dataset: Dataset, name: str, reading: Reading) -> Dataset:
    """Make a table that was just read the dataset's test file."""
    return with_test_table(dataset, name, after_steps(reading.table, dataset.steps), reading.notes)


def with_test_table(dataset: Dataset, name: str, table: Table, notes: tuple[Note, ...]) -> Dataset:
    """Make a table, whose columns are named as the dataset's are, its test file."""
    table = after_steps(table, ())  # this drops its computed columns
    if has_the_same_cells(table, dataset.table):
        message = "It has the very rows that are fitted, so its scores say nothing of new ones."
        notes = (Note("test-rows", message), *notes)
    return replace(dataset, test=HeldOutFile(name, table, notes))


def has_the_same_cells(one: Table, other: Table) -> bool:
    """Say whether two tables share columns, and have the same values in all of those."""
    shared = one.by_name.keys() & other.by_name.keys()
    return bool(shared) and all(_is_same(one.by_name[name], other.by_name[name]) for name in shared)


def _is_same(one: Column, other: Column) -> bool:
    """Compare two columns' values, and the texts for which those stand."""
    if not np.array_equal(one.values, other.values, equal_nan=True):
        return False
    if not (one.levels and other.levels):
        return one.levels == other.levels
    return all(one.show(code) == other.show(code) for code in one.distinct)


def _same_file(previous: Dataset, dataset: Dataset) -> bool:
    return previous.origin.sources == dataset.origin.sources


def carried_over(previous: Dataset, dataset: Dataset) -> Dataset:
    """Apply the edits and the fits of the previous dataset to the table of the new one."""
    for note in layout_notes(previous, dataset.table):
        dataset = with_note(dataset, note)
    previous = ready_for(previous, plates_column(dataset.table))
    dataset = replace(
        dataset,
        steps=previous.steps,
        fits=previous.fits,
        current=previous.current,
        name=previous.name,
        id=previous.id,
    )
    dataset = _with_group_choices(previous, with_steps_repeated(dataset))
    dataset = without_found_starts(previous, dataset)
    for note in changed_columns.column_notes(previous, dataset):
        dataset = with_note(dataset, note)
    if changes := changed_units(previous.table, dataset.table):
        message = f"{changes} Check any fixed value, bound, condition or formula that you typed."
        dataset = with_note(dataset, Note("units-changed", message))
    if not _same_file(previous, dataset):
        return with_note(dataset, EXCLUSIONS_LOST) if previous.excluded.any() else dataset
    dataset = replace(dataset, lesson=previous.lesson, test=previous.test)
    if previous.typed_in:
        message = (
            "Rereading the file replaced the cells that you had edited. Undo brings them back."
        )
        dataset = with_note(dataset, Note("edits-replaced", message))
    return _with_exclusions(previous, dataset)


def _with_group_choices(previous: Dataset, dataset: Dataset) -> Dataset:
    """Keep the user's verdicts if no cell has changed, and else say what became of them."""
    if has_the_same_cells(previous.table, dataset.table):
        for index, fit in enumerate(previous.fits):
            dataset = dataset.with_fit(index, verdicts=fit.verdicts)
        return dataset
    fits, notes = group_choices.after_replacing(previous, dataset)
    for note in notes:
        dataset = with_note(dataset, note)
    return replace(dataset, fits=fits)


def with_steps_repeated(dataset: Dataset) -> Dataset:
    """Apply a dataset's steps to its table, which is new. A note names any that do not apply.

    The fits already speak of the columns as the steps leave them, so their requests stay.
    """
    changed = replace(dataset, steps=(), test=None).with_each_spec(lambda _: NO_MODEL)
    for step in dataset.steps:
        try:
            changed = apply_step(changed, step)
        except InputError as error:
            message = f"Your change to {step.arguments[0]} does not apply here. {error.args[0]}"
            changed = with_note(changed, Note("edit-skipped", message))
    fits = tuple(replace(one.uninterrupted(), verdicts={}) for one in dataset.fits)
    return replace(changed, fits=fits, test=dataset.test)


def _with_exclusions(previous: Dataset, dataset: Dataset) -> Dataset:
    """Carry over the exclusion of each row that is in the same place and has the same cells."""
    rows = np.flatnonzero(previous.excluded[: len(dataset.table)]).tolist()
    for name, old in previous.table.by_name.items():
        new = dataset.table.by_name.get(name)
        if new and not old.formula:
            rows = [row for row in rows if old.cell(row) == new.cell(row)]
    dataset = set_excluded(dataset, np.array(rows, np.intp), True)
    lost = int(previous.excluded.sum()) - len(rows)
    if lost:
        message = f"Rereading brought back {counted(lost, 'excluded row')} that changed or moved."
        dataset = with_note(dataset, Note("exclusions-lost", message))
    return dataset


def with_note(dataset: Dataset, note: Note) -> Dataset:
    """Add a note on a dataset's origin, which each of its results then has."""
    return replace(dataset, origin=replace(dataset.origin, notes=(*dataset.origin.notes, note)))
