"""Each group by itself: its own parameters, its own noise and its own failure."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from regstudio.compute.arrays import Indices
from regstudio.expressions.tree import parameters_in
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, suggestion
from regstudio.fitting.fit import Fit, fit_reweighting
from regstudio.fitting.inference.derived import parse_derived
from regstudio.fitting.model.frame import Level, ModelFrame
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.model import BY_NAME, derivable_names, parameter_names
from regstudio.fitting.resolve.values import check_part
from regstudio.models.factors import Category
from regstudio.models.grouped import Sharing, in_group, members_of

Value = TypeVar("Value")


class Attempt(NamedTuple):
    """One group's fit, or why it has none."""

    fit: Fit | None
    error: str = ""


def check_names(frame: ModelFrame, spec: FitSpec, groups: Category) -> None:
    """Refuse a name that is no parameter. A plain name is of every group, and `a[level]` of one."""
    plain = parameter_names(frame, spec)
    common = set(spec.shared)
    if spec.shared:
        common |= set(plain) - set(frame.coefficient_names)  # a joint fit has one noise
    named = [*plain, *Sharing(groups, tuple(plain), frozenset(common)).names]
    for option in (*BY_NAME, "shared"):
        known = dict.fromkeys(plain if option == "shared" else named)
        for name in getattr(spec, option):
            if name not in known:
                hint = suggestion(str(name), known, "parameters")
                raise InputError(f"{option} names {name}, which is not a parameter. {hint}")


def places_by_group(frame: ModelFrame, groups: Category) -> list[Indices]:
    """Return where in the frame each group's rows are."""
    codes = groups.codes(frame.scope_for(frame.table))[frame.rows]
    return members_of(codes, len(groups.levels))


def frames_of(frame: ModelFrame, groups: Category) -> list[ModelFrame]:
    """Return each group's frame. They share one design, so a name means the same in all."""
    return [
        replace(frame.take(places), notes=(), within=Level(groups, code))
        for code, places in enumerate(places_by_group(frame, groups))
    ]


def request_for(frame: ModelFrame, spec: FitSpec) -> FitSpec:
    """Return the part of a request that concerns one group's frame."""
    assert frame.within
    level = frame.within.label
    names = parameter_names(frame, spec)

    def own(values: Mapping[str, Value]) -> dict[str, Value]:
        for_all = {name: values[name] for name in names if name in values}
        keys = {name: in_group(name, level) for name in names}
        return for_all | {name: values[key] for name, key in keys.items() if key in values}

    options: dict[str, Any] = {option: own(getattr(spec, option)) for option in BY_NAME}
    return replace(spec, by=None, shared=(), **options)


def split_derived(
    frame: ModelFrame, spec: FitSpec, groups: Category
) -> tuple[FitSpec, dict[str, str]]:
    """Return the request with each group's own derived quantities, and those that name groups."""
    plain = derivable_names(frame, spec)
    known = [*plain, *Sharing(groups, tuple(plain)).names]
    own: dict[str, str] = {}
    across: dict[str, str] = {}
    for name, text in spec.derive.items():
        if set(parameters_in(parse_derived(text, known))) <= set(plain):
            own[name] = text
        else:
            across[name] = text
    return replace(spec, derive=own), across


def absence_notes(frame: ModelFrame) -> Iterator[Note]:
    """Yield a note for each category of which a group lacks a level that others have."""
    for category, codes in frame.absent_levels.items():
        levels = listed([category.levels[int(code)] for code in codes], "or")
        message = f"No row has {levels} for {category.label}, so nothing is predicted there."
        if 0 in codes:
            message += (
                " Its other levels are measured from the redundant one, unlike other groups'."
            )
        yield Note("level-absent", message)


def attempts(frames: list[ModelFrame], spec: FitSpec, progress: Progress) -> Iterator[Attempt]:
    """Fit each group in turn. One that fails does not take the others down."""
    for number, frame in enumerate(frames):
        progress.report(f"Group {number + 1} of {len(frames):,}", number / len(frames))
        request = request_for(frame, spec)
        try:
            check_part(frame, request)
            yield Attempt(fit_reweighting(frame, request, progress.nested()))
        except InputError as error:
            yield Attempt(None, str(error))
