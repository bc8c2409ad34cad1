"""What the data say against a family, or against fitting its mean by the MSE."""

from collections.abc import Iterator

from regstudio.feedback.notes import Note, Remedy
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.statistics import fitted_rows
from regstudio.fitting.solving.runaway import runs_away

MAX_ROWS_RETRIED = 20_000
STEEPENINGS = (3, 10)
"""The factors by which a sigmoid's coefficients are multiplied, to look for a lower minimum."""


def family_notes(fit: Fit) -> Iterator[Note]:
    """Yield the notes that depend on the family, for a fit that converged."""
    if not (fit.converged and fit.family.mean_sets_spread):
        return
    for note in fit.family.notes(fitted_rows(fit)):
        # Shrinking adds to the residuals, and leaves no standard errors for them to spoil.
        if not (fit.model.is_penalized and note.code == "overdispersion"):
            yield note
    if fit.frame.classes and not fit.model.by_likelihood:
        yield from _lower_at_a_step(fit)


def _lower_at_a_step(fit: Fit) -> Iterator[Note]:
    """Try steeper curves. The MSE charges at most 1 for a row, so to give one up can pay."""
    if fit.closed_form or not fit.factorization or len(fit.frame) > MAX_ROWS_RETRIED:
        return
    objective = fit.objective
    for factor in STEEPENINGS:
        theta = objective.starting_at(factor * fit.best_theta).minimize(1e-4, 100)
        if objective.terms.values(theta) < (1 - 1e-6) * fit.linearization.value:
            where = "falls without end" if runs_away(objective, theta) else "has a lower one"
            yield Note(
                "other-minimum",
                f"This minimum is only a local one: the MSE {where} as the curve gets steeper. "
                "The likelihood has no such trouble.",
                Remedy("Use the likelihood", {"loss": None}),
            )
            return
