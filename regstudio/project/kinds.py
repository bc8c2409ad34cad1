"""The kinds of model that the picker offers, and how a request becomes one of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from regstudio.fitting.spec import FitSpec
from regstudio.project.curve_edits import as_terms, with_curve
from regstudio.project.project import Project


@dataclass(frozen=True)
class ModelKind:
    label: str
    description: str
    convert: Callable[[Project], Project]


LINEAR = ModelKind("Linear", "Lines, polynomials, categories and interactions.", as_terms)
CURVE = ModelKind(
    "Curve",
    "A curve from the library, or any equation that you type.",
    partial(with_curve, name="line"),
)
KINDS = (LINEAR, CURVE)


def kind_of(spec: FitSpec) -> ModelKind:
    return CURVE if spec.is_equation else LINEAR
