"""Edits that say how the response was recorded."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.tree import Name, Node, Number, names
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed
from regstudio.fitting.resolve.frame import statement_of
from regstudio.models.editing import with_left_side, with_response
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.first_guess import LABELS, MAX_LEVELS, first_guess
from regstudio.models.forms import Form, distribution_in, form_of
from regstudio.models.left_sides.censored import LIFETIME
from regstudio.models.left_sides.registry import left_side_in, left_side_of
from regstudio.models.terms import Formula, Term
from regstudio.project.fit_edits import with_options
from regstudio.project.project import Project
from regstudio.project.recording_columns import named
from regstudio.project.recordings import RECORDINGS, Answers

MAX_COLUMNS_FOR_A_HINT = 100


def recording_of(project: Project) -> tuple[str, Answers]:
    """Return the key of the current fit's recording, and its answers. Faulty text raises."""
    form, arguments = left_side_of(statement_of(project.table, project.spec).response)
    kind = (form, project.spec.censored)
    key = next(key for key, one in RECORDINGS.items() if (one.form, one.cells_are_limits) == kind)
    return key, RECORDINGS[key].answers_in(arguments)


def with_recording(project: Project, key: str) -> Project:
    """Say how the response was recorded, and guess at the columns that this needs."""
    answers = RECORDINGS[key].guess(project.table, _response_column(project))
    return with_options(project, **_options_for(project, key, answers))


def likely_recording(project: Project) -> tuple[str, Answers] | None:
    """Return the recording that the columns' names suggest for a response taken as exact."""
    table = project.table
    spec = project.spec
    if len(table.columns) > MAX_COLUMNS_FOR_A_HINT or spec.censored or spec.weights:
        return None
    if left_side_in(spec.model).form or not table.columns:
        return None
    y = _response_column(project)
    for key, recording in RECORDINGS.items():
        if not named(table.columns, recording.hinted_by):  # a guess takes passes over the rows
            continue
        with suppress(InputError):
            answers = recording.guess(table, y)
            columns = [table.by_name[name] for name in names(*answers)]
            if y in columns and recording.is_likely(columns):
                return key, answers
    return None


def recording_hint(project: Project) -> Note | None:
    """Return a note that offers the likely recording, if there is one."""
    if project.lesson or not (likely := likely_recording(project)):
        return None
    key, answers = likely
    recording = RECORDINGS[key]
    remedy = Remedy(recording.hint_button, _options_for(project, key, answers))
    return Note("recorded-otherwise", f"{listed(names(*answers))} {recording.hint}.", remedy)


def _options_for(project: Project, key: str, answers: Answers) -> dict[str, Any]:
    """Return the changes to the request that a recording and its answers come to."""
    recording = RECORDINGS[key]
    model = _model_with(project, recording.left_side(answers))
    options: dict[str, Any] = {"model": model, "censored": recording.cells_are_limits}
    form = form_of(model)
    if recording.form and recording.form.family:
        if form is Form.DISTRIBUTION:
            options["model"] = str(Formula(recording.left_side(answers)))
    elif recording.form is LIFETIME and form is Form.TERMS:
        options["family"] = "weibull"
    elif recording.form is LIFETIME and distribution_in(model) is distribution_in("y ~ normal()"):
        options["model"] = with_left_side("y ~ weibull()", recording.left_side(answers))
    elif project.spec.estimator.family.support.discrete:
        options["family"] = GAUSSIAN.name
    return options


def with_answer(project: Project, place: int, answer: Node) -> Project:
    """Give another answer to one of the recording's questions. One that is taken is swapped."""
    key, answers = recording_of(project)
    changed = [answers[place] if one == answer else one for one in answers]
    changed[place] = answer
    left = RECORDINGS[key].left_side(tuple(changed))
    return with_options(project, model=_model_with(project, left))


def _model_with(project: Project, left: Node) -> str:
    """Return the model with another left side, and without the terms that use its columns."""
    table = project.table
    try:
        statement = statement_of(table, project.spec)
    except InputError:
        statement = first_guess(table) or Formula(left)
    if not isinstance(statement, Formula):
        return with_left_side(project.spec.model, left)
    changed = with_response(replace(statement, response=Number(0.0)), left)
    # Where the left side takes the only predictor, one of the columns that are left stands in.
    if statement.terms and not changed.terms:
        changed = replace(changed, terms=spare_terms(table, left))
    return str(changed)


def spare_terms(table: Table, left: Node) -> tuple[Term, ...]:
    """Return one term that a left side leaves free, if there is any: a number, or a category."""
    free = [
        column
        for column in table.columns
        if column.name not in names(left)
        and len(column.levels) <= MAX_LEVELS
        and not named([column], " ".join(LABELS))
    ]
    free.sort(key=lambda column: column.kind is Kind.TEXT)
    return ((Name(free[0].name),),) if free else ()


def _response_column(project: Project) -> Column:
    """Return the first column of the left side, or a guess if the model's text is faulty."""
    table = project.table
    try:
        used = names(statement_of(table, project.spec).response)
    except InputError:
        guess = first_guess(table)
        used = names(guess.response) if guess else []
    return table.by_name[used[0]] if used else table.columns[-1]
