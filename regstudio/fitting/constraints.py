"""Starts, fixed values and bounds, checked against a model's parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import suggestion
from regstudio.fitting.sample import Sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.families import FAMILIES


@dataclass(frozen=True, eq=False)
class Constraints:
    """A fixed parameter is one whose bounds are equal."""

    lower: Floats
    upper: Floats
    start: Floats
    """NaN where it is left to us."""

    @property
    def fixed(self) -> Mask:
        return np.asarray(self.lower == self.upper)

    def clip(self, theta: Floats) -> Floats:
        return np.minimum(np.maximum(theta, self.lower), self.upper)

    def fixing(self, which: Mask, theta: Floats) -> "Constraints":
        return Constraints(
            np.where(which, theta, self.lower), np.where(which, theta, self.upper), theta
        )


def noise_names(parameters: Sequence[str], spec: FitSpec) -> dict[str, str]:
    """The noise's own parameters, each with a name that the model does not use."""

    def unused(name: str) -> str:
        return unused(f"noise_{name}") if name in parameters else name

    has_sigma = spec.is_gaussian and spec.by_likelihood and not spec.sigma
    return {name: unused(name) for name in ("sigma",) * has_sigma + FAMILIES[spec.family].noise}


def parameters_of(sample: Sample, spec: FitSpec) -> list[str]:
    """With those of its noise."""
    return [*sample.parameters, *noise_names(sample.parameters, spec).values()]


def check_names(sample: Sample, spec: FitSpec) -> None:
    parameters = parameters_of(sample, spec)
    for option, given in {"start": spec.start, "fix": spec.fix, "bounds": spec.bounds}.items():
        for name in given:
            if name not in parameters:
                what = "a column, not" if name in sample.table.by_name else "not"
                hint = suggestion(str(name), parameters, "parameters")
                raise InputError(f"{option} names {name}, which is {what} a parameter. {hint}")


def constraints_on(names: Sequence[str], spec: FitSpec) -> Constraints:
    """A fixed value overrides a start."""
    ends = np.array([spec.bounds.get(name, (None, None)) for name in names], np.float64)
    lower, upper = np.fmax(ends[:, 0], -np.inf), np.fmin(ends[:, 1], np.inf)
    start = np.array([spec.fix.get(name, spec.start.get(name)) for name in names], np.float64)
    for index in np.flatnonzero((start < lower) | (start > upper)).tolist():
        raise InputError(
            f"{names[index]} is set to {start[index]:g}, outside its bounds of "
            f"{lower[index]:g} to {upper[index]:g}."
        )
    return Constraints(lower, upper, start).fixing(np.isin(names, list(spec.fix)), start)
