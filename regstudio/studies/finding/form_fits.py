"""Fits many different forms at once, as one stack for the batched minimizer.

The outer coefficients are solved for at each step, so only the nonlinear parameters need starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import lazy
from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import solve_for_each
from regstudio.feedback.progress import Progress
from regstudio.optimizers.batched import NormalEquations, minimize_stack
from regstudio.studies.finding.evidence import score_of
from regstudio.studies.finding.form_values import CompiledForm, ScaledRows
from regstudio.studies.finding.forms import Sum, charge_of, key_of, parameters_of

STACK_VALUES = 8000
"""The most members times rows in one stack, which keeps each numpy call short."""


@dataclass(frozen=True, eq=False)
class FittedForm:
    """A form whose parameters have been fitted to some rows."""

    rows: ScaledRows
    terms: Sum
    rss: float
    """The RSS in the problem's own units."""

    @lazy
    def key(self) -> str:
        """The form, without its parameters' values."""
        return key_of(self.terms)

    @lazy
    def parameters(self) -> int:
        """The number of its parameters."""
        return parameters_of(self.terms)

    @lazy
    def charge(self) -> float:
        """The charge for its form."""
        return charge_of(self.terms)

    @lazy
    def score(self) -> float:
        """Its score among all candidates."""
        return score_of(self.rows.problem, self.rss, self.parameters, self.charge)


class FormFitter:
    """Fits forms to some rows, and counts the evaluations that this takes."""

    def __init__(self, rows: ScaledRows, progress: Progress) -> None:
        self.rows = rows
        self.evaluations = 0
        self._progress = progress

    @quietly
    def fit(self, forms: Sequence[Sum], steps: int, tolerance: float) -> list[FittedForm]:
        """Fit each form from its own values. One that is undefined there gets an infinite RSS."""
        order = sorted(range(len(forms)), key=lambda place: parameters_of(forms[place]))
        size = max(STACK_VALUES // len(self.rows), 1)
        fitted = {}
        for first in range(0, len(order), size):
            places = order[first : first + size]
            stack = _FormStack(self.rows, [forms[place] for place in places], self._progress)
            points, values = minimize_stack(stack, stack.starts, steps, 1e-3, tolerance)
            self.evaluations += stack.evaluations
            for member, place in enumerate(places):
                terms = stack.forms[member].with_values(stack.coefficients[member], points[member])
                rss = float(values[member]) * self.rows.rss_scale
                fitted[place] = FittedForm(self.rows, terms, rss)
        return [fitted[place] for place in range(len(forms))]


class _FormStack:
    """The RSS of each form, as a function of its nonlinear parameters. Spare ones do nothing."""

    def __init__(self, rows: ScaledRows, forms: Sequence[Sum], progress: Progress) -> None:
        self._rows = rows
        self._progress = progress
        self.forms = [CompiledForm(terms, rows) for terms in forms]
        width = max(1, *(len(form.start) for form in self.forms))
        self.starts = np.zeros((len(forms), width))
        self._owners = np.zeros((len(forms), width), np.intp)
        for member, form in enumerate(self.forms):
            self.starts[member, : len(form.start)] = form.start
            self._owners[member, : len(form.start)] = form.owners
        self.directions = np.eye(width)
        self.damped = np.ones(width, bool)
        self.coefficients = np.zeros((len(forms), max(map(len, forms))))
        """The outer coefficients at each member's best point so far."""
        self._least = np.full(len(forms), np.inf)
        self.evaluations = 0

    def normal_equations(self, points: Floats, members: Indices) -> NormalEquations:
        self._progress.report(self._progress.label, self._progress.fraction)
        self._progress.give_way()
        self.evaluations += len(members)
        rows = self._rows
        columns = np.zeros((len(members), self.coefficients.shape[1], len(rows)))
        # The derivatives, and then y: both are wanted less what the columns explain of them.
        others = np.zeros((len(members), points.shape[1] + 1, len(rows)))
        others[:, -1] = rows.y
        for member, theta, own, jacobian in zip(members, points, columns, others, strict=True):
            for place, term in enumerate(self.forms[member].terms):
                own[place] = term(theta, jacobian)
        columns *= rows.roots
        others *= rows.roots
        others[~np.isfinite(others)] = 0.0  # as where a root's base is 0
        solutions = solve_for_each(columns @ columns.mT, others @ columns.mT)
        others -= solutions @ columns
        coefficients = solutions[:, -1]
        products = others @ others.mT
        values = products[:, -1, -1].copy()
        values[~np.isfinite(values)] = np.inf
        is_best = values < self._least[members]
        self._least[members[is_best]] = values[is_best]
        self.coefficients[members[is_best]] = coefficients[is_best]
        scales = np.take_along_axis(coefficients, self._owners[members], axis=1)
        curvature = products[:, :-1, :-1] * scales[:, :, None] * scales[:, None, :]
        gradient = np.nan_to_num(-products[:, -1, :-1] * scales)
        return NormalEquations(points.copy(), values, curvature, gradient)
