"""From a table and any request, with or without groups, to its result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Mask
from regstudio.compute.passes import cancel_scope
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit, fit_drawn
from regstudio.fitting.groups import joint, pooling, separate
from regstudio.fitting.run import Status
from regstudio.fitting.sample import Sample
from regstudio.fitting.sampling import draw_sample, groups_of
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.summary import Group, Summary, summarize
from regstudio.models.factors import Category


def analyze(
    table: Table,
    spec: FitSpec,
    excluded: Mask | None = None,
    reading_notes: Sequence[Note] = (),
    progress: Progress | None = None,
) -> Summary:
    with cancel_scope(progress):
        sample = draw_sample(table, spec, excluded)
        return _of_sample(sample, spec, reading_notes, progress or Progress())


def _of_sample(
    sample: Sample, spec: FitSpec, reading_notes: Sequence[Note], progress: Progress
) -> Summary:
    if spec.by is None:
        return summarize(fit_drawn(sample, spec, progress), reading_notes, progress)
    groups = groups_of(sample, spec)
    separate.check_names(sample, spec, groups)
    with np.errstate(all="ignore"):
        if spec.shared:
            fit = joint.fit_jointly(sample, spec, groups, progress)
            return _of_joint(fit, reading_notes, progress)
        return _of_separate(sample, spec, groups, reading_notes, progress)


def stopped(
    summary: Summary, step: int, reading_notes: Sequence[Note], progress: Progress
) -> Summary:
    """The result as it would be had every run been cancelled by that step."""

    def until(fit: Fit) -> Fit:
        index = int(np.searchsorted(fit.trace.steps, step, side="right")) - 1
        return fit if step >= fit.steps and fit.converged else fit.stopped_at(index)

    if summary.fit.sample.sharing:
        return _of_joint(until(summary.fit), reading_notes, progress)
    if not summary.groups:
        return summarize(until(summary.fit), reading_notes, progress)
    assert summary.whole and summary.by
    _, across = separate.split_derived(summary.whole, summary.spec, summary.by)
    groups = [
        _group(one.level, summarize(until(one.summary.fit), (), progress)) if one.summary else one
        for one in summary.groups
    ]
    return _pooled(summary.whole, summary.spec, groups, across, reading_notes)


def _of_joint(fit: Fit, reading_notes: Sequence[Note], progress: Progress) -> Summary:
    summary, groups = summarize(fit, reading_notes, progress), tuple(pooling.groups_within(fit))
    tests = joint.differences(fit, progress) if fit.converged else {}
    return replace(summary, groups=groups, differences=tests)


def _of_separate(
    sample: Sample, spec: FitSpec, levels: Category, notes: Sequence[Note], progress: Progress
) -> Summary:
    request, across = separate.split_derived(sample, spec, levels)
    attempts = separate.attempts(separate.samples_of(sample, levels), request, progress)
    groups = [
        _group(level, summarize(attempt.fit, (), progress.nested()))
        if attempt.fit
        else Group(level, 0, Status.FAILED, {}, trouble=attempt.trouble)
        for level, attempt in zip(levels.levels, attempts, strict=True)
    ]
    if not any(group.summary for group in groups):
        first = f"In {groups[0].level}: {groups[0].trouble}"
        raise InputError(f"No group of {levels.label} could be fitted. {first}")
    return _pooled(sample, spec, groups, across, notes)


def _group(level: str, summary: Summary) -> Group:
    summary = replace(summary, notes=[*separate.absence_notes(summary.fit.sample), *summary.notes])
    return Group(level, len(summary.fit.sample), summary.fit.status, summary.statistics, summary)


def _pooled(
    sample: Sample,
    spec: FitSpec,
    groups: list[Group],
    across: dict[str, str],
    notes: Sequence[Note],
) -> Summary:
    parts = [group.summary for group in groups if group.summary]
    with np.errstate(all="ignore"):
        derived = pooling.interleaved(groups, "derived") + pooling.across_groups(
            groups, across, spec
        )
    if across and spec.intervals == "bootstrap":
        message = f"The interval of {listed(list(across))} is Wald's: it spans separate fits."
        notes = [Note("unused-option", message), *notes]
    return Summary(
        parts[0].fit,
        spec,
        pooling.interleaved(groups, "parameters"),
        derived,
        pooling.pooled_statistics(sample, parts),
        pooling.pooled_terms(groups),
        [*pooling.pooled_notes(groups, spec), *sample.notes, *notes],
        tuple(groups),
        whole=sample,
    )
