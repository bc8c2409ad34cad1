"""Edits to one parameter's start, fixed value and bounds."""

from collections.abc import Mapping
from typing import TypeVar

from regstudio.fitting.constraints import constraints_on
from regstudio.project.fit_edits import with_options
from regstudio.project.project import Project

Value = TypeVar("Value")


def with_value(project: Project, name: str, value: float | None) -> Project:
    """The value that a fixed parameter is held at, and that any other starts from."""
    option = "fix" if name in project.spec.fix else "start"
    changed = with_options(project, **{option: _set(getattr(project.spec, option), name, value)})
    constraints_on([name], changed.spec)
    return changed


def with_fixed(project: Project, name: str, value: float | None) -> Project:
    """None frees it."""
    spec = project.spec
    return with_options(
        project, fix=_set(spec.fix, name, value), start=_set(spec.start, name, None)
    )


def with_bound(project: Project, name: str, side: int, value: float | None) -> Project:
    """`side` is 0 for the lower bound and 1 for the upper. A start outside them is dropped."""
    spec = project.spec
    low, high = spec.bounds.get(name, (None, None))
    ends = (low, value) if side else (value, high)
    start = spec.start.get(name)
    if start is not None and value is not None and (start > value if side else start < value):
        start = None
    bounds = _set(spec.bounds, name, None if ends == (None, None) else ends)
    changed = with_options(project, bounds=bounds, start=_set(spec.start, name, start))
    constraints_on([name], changed.spec)
    return changed


def _set(values: Mapping[str, Value], name: str, value: Value | None) -> dict[str, Value]:
    return {key: new for key, new in {**values, name: value}.items() if new is not None}
