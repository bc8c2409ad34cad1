"""The sentences on where the data came from, and on the rows that were not fitted."""

from collections.abc import Iterator

import numpy as np

from regstudio.compute.arrays import Mask
from regstudio.data.plate_layout import controls_among
from regstudio.export.methods.words import plain, was
from regstudio.export.source import ExportSource
from regstudio.feedback.digits import percent
from regstudio.feedback.wording import counted, joined
from regstudio.fitting.result import FitResult
from regstudio.project.dataset import Dataset
from regstudio.project.refresh import downstream_of, sources_of
from regstudio.project.unknowns.tables import Unknowns


def source_sentences(source: ExportSource) -> Iterator[str]:
    """Say what a derived table is made of, and what was excluded on the way to it."""
    project = source.project
    if derived := source.dataset.origin.derived:
        yield f"The data were {derived.description[:1].lower()}{derived.description[1:]}."
    for one in project.datasets:
        count = int(one.excluded.sum())
        if count and source.dataset.id in downstream_of(project, one):
            rows = counted(count, "row")
            yield f"In {project.title_of(one)}, {rows} {was(count)} excluded by hand."


def data_sentences(result: FitResult) -> Iterator[str]:
    """Say which variables were computed, counted from a time, summarized or censored."""
    frame = result.fit.frame
    for name in result.columns:
        if formula := frame.table.by_name[name].formula:
            yield f"The variable {name} was computed as {plain(formula)}."
    for name, timescale in frame.timescales.items():
        yield f"The variable {name} counts {timescale}."
    if frame.is_summarized:
        yield "The values were given as means, with their standard deviations and numbers."
    if result.fit.family.is_censored:
        count = int(result.is_censored.sum())
        yield f"The response was censored in {counted(count, 'row')}."


def row_sentences(
    result: FitResult, dataset: Dataset, unknowns: Unknowns | str | None
) -> Iterator[str]:
    """Account for every row of the table that was not fitted."""
    reasons = _rows_left_out(result, dataset.excluded, unknowns)
    counts = {reason: int(rows.sum()) for reason, rows in reasons.items()}
    parts = [f"{count:,} {was(count)} {reason}" for reason, count in counts.items() if count]
    if parts:
        yield f"Of the {counted(len(dataset.excluded), 'row')} in the table, {joined(parts)}."
    if result.spec.outliers:
        count = len(result.outliers)
        outcome = f"removed {counted(count, 'row')}" if count else "found none"
        yield (
            "Outliers were sought by the ROUT method (Motulsky and Brown, 2006) at "
            f"Q = {percent(result.spec.outliers)}, which {outcome}."
        )
    elif not parts and result.rows == len(result.frame):
        what = "None of these rows was" if sources_of(dataset) else "No data were"
        yield f"{what} excluded."


def _rows_left_out(
    result: FitResult, by_hand: Mask, unknowns: Unknowns | str | None
) -> dict[str, Mask]:
    """Return the rows that were left out for each reason. ROUT's outliers are not among them."""
    frame = result.frame
    is_unexplained = ~frame.excluded
    is_unexplained[frame.rows] = False
    is_unexplained[result.outliers] = False
    is_unknown = np.zeros(len(by_hand), bool)
    if isinstance(unknowns, Unknowns):
        is_unknown[np.concatenate(unknowns.wells.members)] = True
    is_unexplained &= ~is_unknown
    is_incomplete = np.zeros(len(by_hand), bool)
    for name in result.columns:
        is_incomplete |= frame.table.by_name[name].missing
    is_incomplete &= is_unexplained
    condition = plain(result.spec.where or "")
    is_unmet = frame.excluded & ~by_hand & ~is_unknown
    is_control = controls_among(frame.table, frame.excluded & ~by_hand)
    return {
        "excluded by hand": by_hand,
        "read as unknown": is_unknown & ~by_hand,
        "kept out of the fit as a control": is_unmet & is_control,
        f"left out for not meeting the condition {condition}": is_unmet & ~is_control,
        "left out for a missing value": is_incomplete,
        "left out for having no weight": is_unexplained & ~is_incomplete,
    }


def unknown_sentences(unknowns: Unknowns | str | None) -> Iterator[str]:
    """Say how the unknowns were read from the curve, if there are any."""
    if not isinstance(unknowns, Unknowns):
        return
    steps = ["interpolated from the fitted curve"]
    if unknowns.columns.dilution:
        steps.append("multiplied by their dilution factors")
    if len(unknowns.samples.members) < len(unknowns.wells.members):
        steps.append(f"averaged within each of {counted(len(unknowns.samples.members), 'sample')}")
    yield f"The unknowns were {joined(steps)}."
    yield (
        "A sample with no reading within the range of the standards was reported as a limit. "
        "Where replicates straddled an end of that range, and no other dilution lay within it, "
        "those outside were extrapolated."
    )
