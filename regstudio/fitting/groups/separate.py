"""Each group by itself: its own parameters, its own noise and its own failure."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from regstudio.expressions.tree import parameters_in
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, suggestion
from regstudio.fitting.constraints import parameters_of
from regstudio.fitting.fit import Fit, fit_drawn
from regstudio.fitting.inference.derived import parse_derived
from regstudio.fitting.sample import Level, Sample
from regstudio.fitting.sampling import check_part
from regstudio.fitting.spec import FitSpec
from regstudio.models.factors import Category
from regstudio.models.grouped import Sharing, in_group, members_of

BY_NAME = ("start", "fix", "bounds")
Value = TypeVar("Value")


class Attempt(NamedTuple):
    fit: Fit | None
    trouble: str = ""


def check_names(sample: Sample, spec: FitSpec, groups: Category) -> None:
    """A plain name means that parameter in every group, and `a[level]` in one."""
    plain = parameters_of(sample, spec)
    common = {*spec.shared, *(plain[len(sample.parameters) :] if spec.shared else ())}
    named = [*plain, *Sharing(groups, tuple(plain), frozenset(common)).names]
    for option in (*BY_NAME, "shared"):
        known = dict.fromkeys(plain if option == "shared" else named)
        for name in (name for name in getattr(spec, option) if name not in known):
            hint = suggestion(str(name), known, "parameters")
            raise InputError(f"{option} names {name}, which is not a parameter. {hint}")


def samples_of(sample: Sample, groups: Category) -> list[Sample]:
    """They share one design, so that a name means the same in every group."""
    codes = groups.codes(sample.scope_for(sample.table))[sample.rows]
    return [
        replace(sample.part(places), notes=(), within=Level(groups, code))
        for code, places in enumerate(members_of(codes, len(groups.levels)))
    ]


def request_for(sample: Sample, spec: FitSpec) -> FitSpec:
    """The part of a request that concerns one group."""
    assert sample.within
    level, names = sample.within.label, parameters_of(sample, spec)

    def own(values: Mapping[str, Value]) -> dict[str, Value]:
        keys = ((name, key) for name in names for key in (name, in_group(name, level)))
        return {name: values[key] for name, key in keys if key in values}

    options: dict[str, Any] = {option: own(getattr(spec, option)) for option in BY_NAME}
    return replace(spec, by=None, shared=(), **options)


def split_derived(
    sample: Sample, spec: FitSpec, groups: Category
) -> tuple[FitSpec, dict[str, str]]:
    """The request with the quantities that each group reports, and those that name groups."""
    plain = parameters_of(sample, spec) if sample.family.noise else sample.parameters
    known = [*plain, *Sharing(groups, tuple(plain)).names]
    own, across = dict[str, str](), dict[str, str]()
    for name, text in spec.derive.items():
        is_plain = set(parameters_in(parse_derived(text, known))) <= set(plain)
        (own if is_plain else across)[name] = text
    return replace(spec, derive=own), across


def absence_notes(sample: Sample) -> Iterator[Note]:
    for category, codes in sample.absent_levels.items():
        levels = listed([category.levels[int(code)] for code in codes], "or")
        shift = " Its other levels are measured from the redundant one, unlike other groups'."
        message = f"No row has {levels} for {category.label}, so nothing is predicted there."
        yield Note("level-absent", message + shift * (0 in codes))


def attempts(samples: list[Sample], spec: FitSpec, progress: Progress) -> Iterator[Attempt]:
    for number, sample in enumerate(samples):
        progress.report(f"Group {number + 1} of {len(samples):,}", number / len(samples))
        request = request_for(sample, spec)
        try:
            check_part(sample, request)
            yield Attempt(fit_drawn(sample, request, progress.nested()))
        except InputError as error:
            yield Attempt(None, str(error))
