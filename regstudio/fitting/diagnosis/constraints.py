"""Notes on a fit that rests against a rule of the model's own, and not one that the user gave.

The rules are a library curve's ranges and orders, and the edge of a likelihood.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.derived import derived_of
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.ordering import TIED, Ordering
from regstudio.fitting.resolve.curves import natural_ranges, range_in_words
from regstudio.models.curves.curve import Curve

CLOSING_IN = 1e-2
"""A run that does not converge is held up by an order if the pair is within this share."""


def constraint_notes(fit: Fit) -> Iterator[Note]:
    """Yield a note for each rule of the model that holds the fit, or that the fit breaks."""
    if fit.frame.statement.components:
        for ordering in fit.parameters.orderings:
            yield from _order_notes(fit, ordering)
        if fit.converged:
            yield from _range_notes(fit)
            yield from _derived_notes(fit)
    if fit.converged and not fit.model.by_squares:
        yield from _edge_notes(fit)


def has_derived_out_of_range(model: Model, theta: Floats) -> Mask:
    """Say which θ of a stack give a derived quantity a value that its name rules out."""
    found = np.zeros(len(theta), bool)
    for _, _, _, is_outside in _derived_checks(model, theta):
        found |= is_outside
    return found


def _order_notes(fit: Fit, ordering: Ordering) -> Iterator[Note]:
    parameters = fit.parameters
    theta = fit.best_theta
    is_resting = ordering.ties(theta, TIED if fit.converged else CLOSING_IN)
    if not is_resting.any():
        return
    is_resting &= ~parameters.fixed[ordering.pairs].all(axis=1)
    is_resting &= ~ordering.may_mirror(theta, parameters.lower, parameters.upper, parameters.fixed)
    if not is_resting.any():
        return
    rules = [" above ".join(parameters.named(pair)) for pair in ordering.pairs[is_resting]]
    floor = "" if ordering.order.low else " above 0"
    names = parameters.named(np.unique(ordering.places[is_resting]))
    cause, remedy = _what_rules_out_the_mirror(fit, names)
    yield Note(
        "at-bound",
        f"The curve keeps {listed(rules)}{floor}, and the fit rests against that: {cause}the data "
        "call for the other side. So these estimates do not describe the data.",
        remedy,
    )


def _what_rules_out_the_mirror(fit: Fit, names: list[str]) -> tuple[str, Remedy | None]:
    """Say what the request asks of some parameters, and offer to take that back."""
    spec = fit.spec
    shared = [name for name in names if name in spec.shared]
    causes = [f"{name} fixed at {spec.fix[name]:g}" for name in names if name in spec.fix]
    causes += [f"{name} bounded" for name in names if name in spec.bounds]
    causes += [f"{name} shared" for name in shared]
    if not causes:
        return "", None
    options: dict[str, Any]
    if limited := [name for name in names if name in spec.fix or name in spec.bounds]:
        label = f"Free {listed(limited)}"
        options = {
            "fix": {name: value for name, value in spec.fix.items() if name not in limited},
            "bounds": {name: ends for name, ends in spec.bounds.items() if name not in limited},
        }
    else:
        label = f"Stop sharing {listed(shared)}"
        options = {"shared": tuple(name for name in spec.shared if name not in shared)}
    return f"with {listed(causes)}, ", Remedy(label, options)


def _range_notes(fit: Fit) -> Iterator[Note]:
    """Yield a note for the parameters that ended at each end of a range of their curve's."""
    theta = fit.linearization.theta
    for natural in natural_ranges(fit.frame):
        places = natural.places[fit.linearization.at_bound[natural.places]]
        for end in natural.ends:
            there = places[np.isclose(theta[places], end, rtol=0, atol=1e-99)].tolist()
            names = [
                name
                for name, value in zip(fit.parameters.named(there), theta[there], strict=True)
                if value not in fit.spec.bounds.get(name, ())
            ]
            if names:
                yield Note(
                    "at-bound",
                    f"{listed(names)} ended at {end:g}. In {natural.curve.name} it is "
                    f"{range_in_words(*natural.ends)}, and the data would take it further. So it "
                    "has no standard error, and those of the rest are as if it were fixed there.",
                )


def _derived_notes(fit: Fit) -> Iterator[Note]:
    outside: dict[tuple[Curve, str], list[str]] = {}
    for curve, own, name, is_outside in _derived_checks(fit.model, fit.best_theta):
        if is_outside:
            outside.setdefault((curve, own), []).append(name)
    for (curve, own), names in outside.items():
        yield Note(
            "out-of-range",
            f"{listed(names)} should be {range_in_words(*curve.ranges[own])}, and is not. These "
            f"data do not have the shape that {curve.name} stands for, so that number does not "
            "mean what its name says.",
        )


def _derived_checks(model: Model, theta: Floats) -> Iterator[tuple[Curve, str, str, Mask]]:
    """Yield each ranged quantity's curve, its name there and here, and where it is outside."""
    ranged = {
        part.name_of(own): (part.curve, own)
        for part in model.frame.statement.components
        for own in part.curve.ranges
        if own in part.curve.derived and part.name_of(own) not in model.spec.derive
    }
    for quantity in derived_of(model) if ranged else ():
        if found := ranged.get(quantity.name.partition("[")[0]):
            curve, own = found
            low, high = curve.ranges[own]
            values = quantity.value(theta)
            yield curve, own, quantity.name, (values < low) | (values > high)


def _edge_notes(fit: Fit) -> Iterator[Note]:
    edges = fit.objective.terms.edges
    touching = edges.touching(fit.best_theta) if edges else None
    linearization = fit.linearization
    if touching is None or not (linearization.across.size or linearization.at_bound.any()):
        return
    frame = fit.frame
    ends = listed([f"{end:g}" for end in np.unique(frame.y[touching.places])], "or")
    rows = named_rows(frame.rows[touching.places], len(touching.places))
    what = "probability" if frame.classes else "mean"
    pinned = fit.parameters.named(linearization.at_bound)
    lacking = f"leave {listed(pinned)} without one, and " if pinned else ""
    advice = "" if fit.spec.intervals == "profile" else " Profile intervals do not assume it."
    usual = fit.family.usual_link
    yield Note(
        "at-bound",
        f"The maximum lies on the edge: the fitted {what} is {ends} in {rows}, and can go no "
        f"further. The standard errors are as if it were known to be {ends} there, so they "
        f"{lacking}are too small if the truth lies inside.{advice} The {usual} link has no edge.",
        Remedy(f"Use the {usual} link", {"link": usual, "start": {}}) if frame.has_terms else None,
    )
