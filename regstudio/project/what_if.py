"""A quick fit to data that differ a little from those of a known fit, as while a point is moved."""

from dataclasses import replace

from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import estimates_of
from regstudio.fitting.inference.statistics import statistics_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.result import FitResult
from regstudio.optimizers.loop import SHORT_RUN
from regstudio.project.dataset import Dataset
from regstudio.project.fit_edits import in_effect

MAX_STEPS = 500
"""The limit of a short watched run, which is repeated at each move so that its path follows."""


@quietly
def quick_result(
    dataset: Dataset, known: Fit, earlier: FitResult | None, progress: Progress
) -> FitResult:
    """Fit a dataset's request, given its fit and any result from before the change."""
    spec = _quick_spec(dataset, known)
    if spec.by or spec.outliers:
        return analyze(dataset.table, spec, dataset.excluded, (), progress, earlier)
    # No note is shown while a point is moved, and to look for them would take a refit or more.
    fit = fit_table(dataset.table, spec, dataset.excluded, progress)
    parameters, derived = estimates_of(fit, progress)
    return FitResult(fit, spec, parameters, derived, statistics_of(fit), terms=[], notes=[])


def _quick_spec(dataset: Dataset, known: Fit) -> FitSpec:
    """Return the request without what takes long: a search, a long run and resampled intervals."""
    spec = in_effect(dataset.spec)
    if spec.intervals != "wald":
        spec = replace(spec, intervals="wald")
    if spec.by:  # one group's values are no start for the others
        return spec.run_by("auto") if known.model.is_watched else spec
    if known.model.is_watched and known.converged and known.steps <= SHORT_RUN:
        return replace(spec, start=known.start_at(known.path[0]), max_steps=MAX_STEPS)
    if known.closed_form:
        return spec.run_by("auto") if known.model.is_watched else spec
    return spec.run_by("auto", start=known.start_at(known.with_minimum.best_theta))
