"""The sentences on the model, its criterion and its parameters."""

import math
from collections.abc import Iterator

from regstudio.export.equation_text import symbolic_equation
from regstudio.export.methods.words import plain, was
from regstudio.export.phrasing import penalty_text
from regstudio.expressions.steps import on_one_line
from regstudio.feedback.wording import counted, joined, listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.result import FitResult
from regstudio.project.chosen import CHOSEN_NOTE


def fitting_sentence(result: FitResult) -> str:
    """Say which model was fitted to which data, and by which criterion."""
    model = result.fit.model
    noun = "value" if model.frame.is_summarized else "row"
    data = counted(result.rows, noun)
    if model.family.distribution:
        data += f" of {model.frame.response.label}"
    elif noun == "row":
        data += " of data"
    if result.by:
        groups = counted(sum(bool(group.rows) for group in result.groups), "group")
        how = "simultaneously for" if result.spec.shared else "separately for each of"
        data += f", {how} {groups} of {result.by.label},"
    how = _criterion(result.fit)
    if model.optimizer.iterative:
        how += f" ({model.optimizer.title})"
    return f"{_model_text(result)} was fitted to {data} by {how}."


def _model_text(result: FitResult) -> str:
    model = result.fit.model
    frame = model.frame.ungrouped
    if distribution := model.family.distribution:
        return f"The {distribution.title} distribution"
    if frame.network:
        network = frame.network.architecture.network
        layers = counted(network.layers, "hidden layer")
        units = counted(network.hidden, f"{network.activation} unit")
        design = frame.network.matrix.design
        inputs = joined([design.term_label(term) for term in design.formula.terms])
        return (
            f"A neural network that predicts {frame.response.label} from {inputs} (standardized "
            f"inputs, {layers} of {units}, seed {result.spec.seed})"
        )
    if frame.statement.expression is None:
        return f"The model {plain(on_one_line(result.spec.model))}"
    titles = dict.fromkeys(one.curve.title for one in frame.statement.components)
    named = ", ".join(titles)
    if named:
        named = f" [{named}]" if "(" in named else f" ({named})"
    return f"The model {symbolic_equation(model)}{named}"


def _criterion(fit: Fit) -> str:
    model = fit.model
    if model.has_x_errors:
        return "orthogonal distance regression"
    penalized = "penalized " if model.is_penalized else ""
    if model.by_likelihood:
        return f"{penalized}maximum likelihood"
    if weighting := fit.frame.weighting:
        kind = "iteratively reweighted " if weighting.follows_the_fit else "weighted "
    elif model.has_closed_form:
        kind = "ordinary "
    else:
        kind = ""
    return f"{penalized}{kind}least squares"


def parameter_sentences(result: FitResult) -> Iterator[str]:
    """Say which parameters were shared, fixed, bounded, undetermined or penalized."""
    spec = result.spec
    if spec.shared:
        subject = "The parameter" if len(spec.shared) == 1 else "The parameters"
        yield f"{subject} {joined(spec.shared)} {was(len(spec.shared))} shared by all groups."
    if spec.fix:
        fixed = [f"{name} = {value:.15g}" for name, value in spec.fix.items()]
        yield f"The fit held {joined(fixed)} fixed."
    if bounds := [*_bounds_of(result)]:
        yield f"The fit was constrained to {joined(bounds)}."
    if redundant := sorted(result.redundant):
        yield f"The data could not determine {listed(redundant)}."
    if result.fit.model.is_penalized:
        yield f"The penalty was {penalty_text(result)}."


def _bounds_of(result: FitResult) -> Iterator[str]:
    """Write the user's bounds, and those that a library curve has by nature, as inequalities."""
    bounds: dict[str, tuple[float | None, float | None]] = {}
    for component in result.fit.frame.ungrouped.statement.components:
        ranges = {component.name_of(name): ends for name, ends in component.curve.ranges.items()}
        bounds |= {name: ranges[name] for name in component.parameters if name in ranges}
    for name, ends in (bounds | dict(result.spec.bounds)).items():
        low, high = (None if end is None or math.isinf(end) else f"{end:.15g}" for end in ends)
        if name in result.spec.fix:
            continue
        if low and high:
            yield f"{low} ≤ {name} ≤ {high}"
        elif low:
            yield f"{name} ≥ {low}"
        elif high:
            yield f"{name} ≤ {high}"


def choice_sentences(result: FitResult) -> Iterator[str]:
    """Say so if the model was chosen by its fit to the same data."""
    if CHOSEN_NOTE in result.notes:
        yield (
            "The model was chosen among many by its fit to the same data, and the intervals and "
            "tests do not allow for that choice."
        )
