"""Edits to the list of a project's fits."""

from dataclasses import replace

from regstudio.expressions.tokens import normalized
from regstudio.feedback.errors import InputError
from regstudio.project.project import Project, SavedFit

MAX_FITS = 100


def duplicated(project: Project) -> Project:
    """The current fit is kept and overlaid, and work goes on with a copy of it."""
    if len(project.fits) >= MAX_FITS:
        raise InputError(f"A project holds at most {MAX_FITS} fits. Delete one first.")
    fits = (
        *project.with_fit(project.current, overlaid=True).fits,
        SavedFit(project.spec, stop=project.fits[project.current].stop),
    )
    return replace(project, fits=fits, current=len(fits) - 1)


def switched(project: Project, index: int) -> Project:
    return project if index == project.current else replace(project, current=index)


def stopped_at(project: Project, step: int | None) -> Project:
    is_same = project.fits[project.current].stop == step
    return project if is_same else project.with_fit(project.current, stop=step)


def named(project: Project, typed: str) -> Project:
    """An empty name lets the fit go by its model again."""
    name, current = normalized(typed).strip(), project.current
    if name == project.titles[current]:
        return project
    if name in project.titles:
        raise InputError(f"There is already a fit named {name}.")
    return project.with_fit(current, name=name)


def without_current(project: Project) -> Project:
    fits = project.fits[: project.current] + project.fits[project.current + 1 :]
    return replace(project, fits=fits, current=max(project.current - 1, 0)) if fits else project
