"""From a table and any request, with or without groups, to its result."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from operator import attrgetter

import numpy as np

from regstudio.compute.arrays import Indices, Mask
from regstudio.compute.passes import cancel_scope
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.diagnosis.severity import worst_first
from regstudio.fitting.estimation import fit_reweighting
from regstudio.fitting.fit import Fit
from regstudio.fitting.group_result import GroupResult
from regstudio.fitting.groups import joint, pooling, separate
from regstudio.fitting.groups.apart import GroupsApart, group_result
from regstudio.fitting.groups.branches import twin_notes_of_groups
from regstudio.fitting.groups.undetermined import undetermined_notes
from regstudio.fitting.groups.untouched import untouched_groups
from regstudio.fitting.groups.verdict_notes import summarized, summary_notes
from regstudio.fitting.groups.verdicts import screening_of
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.report import result_of
from regstudio.fitting.request.penalty import why_no_penalty
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import frame_of
from regstudio.fitting.resolve.rows import groups_of
from regstudio.fitting.result import FitResult
from regstudio.fitting.rout import less_those_of, pilot_request, without_outliers
from regstudio.models.design_matrix import TooFewRowsError
from regstudio.models.factors import Category


@quietly
def analyze(
    table: Table,
    spec: FitSpec,
    excluded: Mask | None = None,
    reading_notes: Sequence[Note] = (),
    progress: Progress | None = None,
    earlier: FitResult | None = None,
    with_notes: bool = True,
) -> FitResult:
    """Fit a request to a table, without the `excluded` rows, and report all that follows.

    A group whose rows and request are as they were in an `earlier` result is not fitted again.
    Notes can take longer than the fit. Groups always get theirs, on which their verdicts rest.
    """
    with cancel_scope(progress):
        progress = progress or Progress()
        try:
            frame = frame_of(table, spec, excluded)
        except TooFewRowsError as error:
            if why_no_penalty(spec):
                raise
            lasso = Remedy("Add a lasso penalty", {"penalty": "lasso"})
            raise MendableError(f"{error} A penalty would also allow it.", lasso) from None
        reading_notes = [note for note in reading_notes if _concerns(note, frame, spec)]
        if spec.by is None:
            frame = without_outliers(frame, spec, progress)
            fit = fit_reweighting(frame, spec, progress)
            return result_of(fit, reading_notes, progress, with_notes)
        groups = groups_of(frame, spec)
        separate.check_names(frame, spec, groups)
        if spec.outliers:
            pilots = _pilots(frame, pilot_request(spec), groups, progress)
            frame = less_those_of(pilots, frame, spec.outliers, progress)
        if spec.shared:
            fit = joint.fit_jointly(frame, spec, groups, progress)
            return _of_joint(fit, reading_notes, progress)
        return _of_separate(frame, spec, groups, reading_notes, progress, earlier)


def analyze_until(
    step: int | None,
    table: Table,
    spec: FitSpec,
    excluded: Mask | None,
    reading_notes: Sequence[Note],
    progress: Progress,
    earlier: FitResult | None = None,
) -> FitResult:
    """Return the result of a request whose runs are stopped at a step, if one is given."""
    if step is None:
        return analyze(table, spec, excluded, reading_notes, progress, earlier)
    short_run = replace(spec, max_steps=max(step, 1))
    ran = analyze(table, short_run, excluded, reading_notes, progress)
    return stopped(ran, step, reading_notes, progress)


def stopped(
    result: FitResult, step: int, reading_notes: Sequence[Note], progress: Progress
) -> FitResult:
    """Return the result as it would be had every run been cancelled by that step."""

    def until(fit: Fit) -> Fit:
        if step >= fit.steps and fit.converged:
            return fit
        return fit.stopped_at(int(np.searchsorted(fit.trace.steps, step, side="right")) - 1)

    def of_group(group: GroupResult) -> GroupResult:
        return group_result(group.level, until(group.fit), progress) if group.summary else group

    if result.fit.frame.joint:
        return _of_joint(until(result.fit), reading_notes, progress)
    if not result.groups:
        return result_of(until(result.fit), reading_notes, progress)
    assert result.whole and result.by
    _, across = separate.split_derived(result.whole, result.spec, result.by)
    groups = [of_group(group) for group in result.groups]
    return _pooled(result.whole, result.spec, groups, across, reading_notes)


def _concerns(note: Note, frame: ModelFrame, spec: FitSpec) -> bool:
    """Say whether a note from reading the file may bear on a fit.

    A column that has been renamed, or that a computed one may use, is taken to be in the model.
    """
    known = frame.table.by_name
    if not note.columns or any(known[name].formula for name in frame.columns):
        return True
    texts = f"{spec.by or ''} {spec.where or ''}"
    return any(name in frame.columns or name in texts or name not in known for name in note.columns)


def _pilots(frame: ModelFrame, spec: FitSpec, by: Category, progress: Progress) -> Sequence[Fit]:
    """Return the fits whose outliers are sought. Each has a noise level of its own."""
    if spec.shared:
        return [joint.fit_jointly(frame, spec, by, progress)]
    return _of_separate(frame, spec, by, (), progress, None).fits


def _of_joint(fit: Fit, reading_notes: Sequence[Note], progress: Progress) -> FitResult:
    result = result_of(fit, reading_notes, progress)
    groups = tuple(pooling.groups_within(fit))
    tests = joint.differences(fit, progress) if fit.converged else {}
    notes = worst_first([*undetermined_notes(fit), *result.notes])
    result = replace(result, groups=groups, differences=tests)
    screening = screening_of(result)
    notes = worst_first([*notes, *summary_notes(screening)])
    return replace(result, notes=notes, screening=screening)


def _of_separate(
    frame: ModelFrame,
    spec: FitSpec,
    by: Category,
    notes: Sequence[Note],
    progress: Progress,
    earlier: FitResult | None,
) -> FitResult:
    request, across = separate.split_derived(frame, spec, by)
    known = untouched_groups(earlier, frame, spec, by) if earlier else {}
    apart = GroupsApart(frame, request, by)
    groups = apart.results(known, progress)
    if not any(group.summary for group in groups):
        first = f"In {groups[0].level}: {groups[0].error}"
        raise InputError(f"No group of {by.label} could be fitted. {first}")
    return _pooled(frame, spec, groups, across, notes, apart.members)


@quietly
def _pooled(
    frame: ModelFrame,
    spec: FitSpec,
    groups: list[GroupResult],
    across: dict[str, str],
    notes: Sequence[Note],
    members: list[Indices] | None = None,
) -> FitResult:
    derived = pooling.interleaved(groups, attrgetter("derived"))
    derived += pooling.across_groups(groups, across, spec)
    if across and spec.intervals != "wald":
        message = f"The interval of {listed(list(across))} is Wald's: it spans separate fits."
        notes = [Note("unused-option", message), *notes]
    notes = [*twin_notes_of_groups(frame, spec, groups), *frame.notes, *notes]
    result = FitResult(
        fit=next(group for group in groups if group.summary).fit,
        spec=spec,
        parameters=pooling.interleaved(groups, attrgetter("parameters")),
        derived=derived,
        statistics=pooling.pooled_statistics(frame, groups),
        terms=pooling.pooled_terms(groups),
        notes=[],
        groups=tuple(groups),
        whole=frame,
    )
    screening = screening_of(result, members)
    others = list(compress(groups, ~summarized(screening)))
    notes = [*summary_notes(screening), *pooling.pooled_notes(others, spec), *notes]
    return replace(result, notes=worst_first(notes), screening=screening)
