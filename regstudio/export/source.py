"""The input that every export format renders."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from regstudio.charts.options import Choices
from regstudio.export.phrasing import undetermined_text
from regstudio.feedback.progress import Progress
from regstudio.fitting.result import FitResult
from regstudio.project.dataset import Dataset
from regstudio.project.project import Project
from regstudio.project.results import fit_keys_by_id, result_or_error
from regstudio.project.unknowns.tables import Unknowns, unknowns_or_reason
from regstudio.project.view import View
from regstudio.studies.comparison import ComparisonRow, compare


class FigureSource(Protocol):
    """What a figure is drawn from. Unlike an `ExportSource`, it needs no current result."""

    @property
    def project(self) -> Project: ...

    @property
    def progress(self) -> Progress: ...

    def result_of(self, fit_id: str) -> FitResult | str:
        """Return any fit's result or error message."""


@dataclass(frozen=True, eq=False)
class ExportSource:
    """The current fit of a project, with all else that an export of it may need."""

    project: Project
    result: FitResult
    progress: Progress = field(default_factory=Progress)
    known: dict[str, FitResult | str] = field(default_factory=dict)
    """The results of other fits that are already at hand, by the fit's `id`."""
    plots: tuple[tuple[str, Choices], ...] = ()
    """The plots on show, each with its options. A figure is made of the first."""
    group: str = ""
    """The level of the group in focus."""
    style: Mapping[str, Any] = field(default_factory=dict)
    """The settings of `--figure`, as `figures.names` reads them."""
    remarks: set[str] = field(default_factory=set)
    """What the user should know about the export itself. Rendering adds to it."""
    views: Mapping[str, View] = field(default_factory=dict)
    """The plots that were chosen for the project's tables, by the dataset's `id`."""
    is_of_all_tables: bool = True
    """Whether a report or a workbook covers the project's other tables too."""
    failures: list[str] = field(default_factory=list)
    """What went wrong in the other tables that the export covers. Rendering adds to it."""

    @property
    def dataset(self) -> Dataset:
        """The dataset of the current fit."""
        return self.project.dataset

    def result_of(self, fit_id: str) -> FitResult | str:
        """Return any fit's result or error message, computing it if it is not at hand."""
        if fit_id == self.dataset.fit_id:
            return self.result
        if fit_id not in self.known:
            self.known[fit_id] = result_or_error(
                fit_keys_by_id(self.project)[fit_id], self.progress
            )
        return self.known[fit_id]

    def result_for_code(self) -> FitResult:
        """Return the result to write as code or a formula, and remark on where that misleads."""
        if warning := undetermined_text(self.result):
            self.remarks.add(warning)
        return self.result

    @property
    def title(self) -> str:
        """The title of the current fit."""
        return self.dataset.fit_title

    @cached_property
    def results(self) -> dict[str, FitResult | str]:
        """The result or error message of each of the dataset's fits, by title."""
        pairs = zip(self.dataset.titles, self.dataset.fits, strict=True)
        return {title: self.result_of(saved_fit.id) for title, saved_fit in pairs}

    @cached_property
    def unknowns(self) -> Unknowns | str | None:
        """The unknowns of the current fit, or why they cannot be read, or None if it has none."""
        chosen = self.dataset.saved_fit.unknowns
        unknowns = unknowns_or_reason(self.result, chosen, self.progress)
        if isinstance(unknowns, str):
            self.remarks.add(unknowns)
        return unknowns

    @cached_property
    def comparison(self) -> list[ComparisonRow]:
        """The comparison of the dataset's fits, which is empty if there is only one."""
        return compare(self.results, self.progress) if self.dataset.fits[1:] else []
