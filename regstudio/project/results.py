"""A project's results: computed when asked for, and checked against those that were saved."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.analysis import analyze, stopped
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.summary import Summary
from regstudio.project.fit_edits import in_effect
from regstudio.project.manifest import Record
from regstudio.project.project import Project


@dataclass(frozen=True, eq=False)
class FitKey:
    """All that a result depends on."""

    project: Project
    spec: FitSpec
    stop: int | None = None

    def is_same(self, other: "FitKey") -> bool:
        one, two = self.project, other.project
        has_same_rows = one.table is two.table and one.excluded is two.excluded
        return (
            has_same_rows
            and one.origin is two.origin
            and (self.spec, self.stop) == (other.spec, other.stop)
        )


def fit_keys_of(project: Project) -> list[FitKey]:
    return [FitKey(project, in_effect(one.spec), one.stop) for one in project.fits]


def compute_result(fit_key: FitKey, progress: Progress, saved: Record | None = None) -> Summary:
    project, spec, notes = fit_key.project, fit_key.spec, fit_key.project.origin.notes
    if (step := fit_key.stop) is not None:
        short_run = replace(spec, max_steps=max(step, 1))
        ran = analyze(project.table, short_run, project.excluded, notes, progress)
        summary = stopped(ran, step, notes, progress)
    else:
        summary = analyze(project.table, spec, project.excluded, notes, progress)
    if saved and not progress.cancelled and (changes := _changes(summary, saved)):
        message = f"This result differs from the one in the file, which had {listed(changes)}."
        return replace(summary, notes=[Note("result-changed", message), *summary.notes])
    return summary


def result_or_error(
    fit_key: FitKey, progress: Progress, saved: Record | None = None
) -> Summary | str:
    """For one fit among several, which must not take the others down."""
    try:
        summary = compute_result(fit_key, progress, saved)
    except InputError as error:
        return str(getattr(error, "reason", error))
    progress.report(progress.label)  # a run that this job's cancelling cut short is no result
    return summary


def overlaid_among(project: Project, results: Mapping[str, Summary | str]) -> dict[str, Summary]:
    """The other fits that are drawn beside the current one."""
    return {
        title: summary
        for index, title in enumerate(project.titles)
        if project.fits[index].overlaid and index != project.current
        if isinstance(summary := results.get(title), Summary)
    }


def _changes(summary: Summary, saved: Record) -> list[str]:
    now, changes = {one.name: one for one in summary.parameters}, []
    if (status := saved.get("status")) != summary.status:
        changes.append(f"the status {status}")
    for entry in entries if isinstance(entries := saved.get("parameters"), list) else ():
        match entry:
            case {"name": str(name), "estimate": float(estimate)}:
                new, error = (
                    (now[name].estimate, now[name].std_error) if name in now else (math.nan, 0)
                )
                slack = 1e-4 * error if error > 0 else 0
                if not math.isclose(new, estimate, rel_tol=1e-6, abs_tol=slack):
                    changes.append(f"{name} = {short(estimate, 8)}")
    return changes
