"""Edits to the list of a project's fits."""

from dataclasses import replace

from regstudio.expressions.tokens import normalized
from regstudio.feedback.errors import InputError
from regstudio.project.project import Project, SavedFit

MAX_FITS = 100


def duplicated(project: Project) -> Project:
    """Keep and overlay the current fit, and make a copy of it the current one."""
    if len(project.fits) >= MAX_FITS:
        raise InputError(f"A project holds at most {MAX_FITS} fits. Delete one first.")
    fits = (
        *project.with_fit(project.current, overlaid=True).fits,
        SavedFit(project.spec, stop=project.fits[project.current].stop),
    )
    return replace(project, fits=fits, current=len(fits) - 1)


def switched(project: Project, index: int) -> Project:
    """Make the fit at `index` the current one."""
    return project if index == project.current else replace(project, current=index)


def stopped_at(project: Project, step: int | None) -> Project:
    """Record the step at which the user ended the current run, or clear it with None."""
    is_same = project.fits[project.current].stop == step
    return project if is_same else project.with_fit(project.current, stop=step)


def named(project: Project, typed: str) -> Project:
    """Name the current fit. An empty name lets the fit go by its model again."""
    name = normalized(typed).strip()
    current = project.current
    if name == project.titles[current]:
        return project
    if name in project.titles:
        raise InputError(f"There is already a fit named {name}.")
    return project.with_fit(current, name=name)


def without_current(project: Project) -> Project:
    """Delete the current fit, unless it is the only one."""
    fits = project.fits[: project.current] + project.fits[project.current + 1 :]
    if not fits:
        return project
    return replace(project, fits=fits, current=max(project.current - 1, 0))
