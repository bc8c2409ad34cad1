"""Gathers all that is reported about one fit."""

from collections.abc import Sequence

from regstudio.compute.quiet import quietly
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.fitting.diagnosis.constraints import constraint_notes
from regstudio.fitting.diagnosis.determination import determination_notes
from regstudio.fitting.diagnosis.ending import ending_notes
from regstudio.fitting.diagnosis.estimated_spread import estimated_spread_notes
from regstudio.fitting.diagnosis.family import family_notes
from regstudio.fitting.diagnosis.misnamed import misnamed_notes
from regstudio.fitting.diagnosis.network import network_notes
from regstudio.fitting.diagnosis.penalty import penalty_notes
from regstudio.fitting.diagnosis.poor_fit import poor_fit_notes
from regstudio.fitting.diagnosis.ratios import ratio_notes
from regstudio.fitting.diagnosis.residuals import residual_notes
from regstudio.fitting.diagnosis.severity import worst_first
from regstudio.fitting.diagnosis.structure import structure_notes
from regstudio.fitting.diagnosis.twins import twin_notes
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import estimates_of
from regstudio.fitting.inference.lifetimes import percentile_notes
from regstudio.fitting.inference.statistics import statistics_of
from regstudio.fitting.inference.tests import term_tests
from regstudio.fitting.result import FitResult


@quietly
def result_of(
    fit: Fit,
    reading_notes: Sequence[Note] = (),
    progress: Progress | None = None,
    with_notes: bool = True,
) -> FitResult:
    """Return the estimates, statistics, tests and notes of one fit."""
    notes = worst_first([*notes_of(fit), *reading_notes]) if with_notes else []
    parameters, derived = estimates_of(fit, progress or Progress())
    return FitResult(fit, fit.spec, parameters, derived, statistics_of(fit), term_tests(fit), notes)


def notes_of(fit: Fit) -> list[Note]:
    """Return the notes on a fit's run, its model, its residuals and its rows."""
    if fit.frame.network:  # the other tests take the parameters to be determined
        return [*ending_notes(fit), *network_notes(fit), *family_notes(fit), *fit.frame.notes]
    if fit.model.is_penalized:
        of_residuals = list(penalty_notes(fit))
    else:  # the shape that a poor fit is told of accounts for its residuals
        of_residuals = list(poor_fit_notes(fit)) or list(residual_notes(fit))
    return [
        *misnamed_notes(fit),
        *ending_notes(fit),
        *constraint_notes(fit),
        *structure_notes(fit),
        *fit.objective.checks.notes,
        *determination_notes(fit),
        *ratio_notes(fit),
        *twin_notes(fit),
        *of_residuals,
        *family_notes(fit),
        *estimated_spread_notes(fit),
        *percentile_notes(fit),
        *fit.frame.notes,
    ]
