"""The public `FitResult`: a small view of the one in `fitting`, in pandas's types."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from regstudio.data.frames import from_frame
from regstudio.export.notebook import as_notebook_html
from regstudio.export.registry import FORMATS, format_for, write
from regstudio.export.source import ExportSource
from regstudio.export.steps import losses_by_step, parameters_by_step, steps_of
from regstudio.export.text import as_text
from regstudio.export.unknowns import with_unknowns
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import suggestion
from regstudio.figures.spec import FigureSpec, PanelSpec
from regstudio.fitting import result as core
from regstudio.fitting.inference.calibration import NOWHERE, only_predictor, read_off
from regstudio.fitting.inference.estimates import Estimate
from regstudio.fitting.inference.new_rows import units_remark
from regstudio.fitting.inference.prediction import conformed
from regstudio.project.dataset import Dataset
from regstudio.project.project import Project
from regstudio.project.unknowns.tables import Unknowns, unknowns_or_reason
from regstudio.project.view import View
from regstudio.studies.scoring import checked_score

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Columns = pd.DataFrame | Mapping[str, Any]
"""A table in memory: a DataFrame, or a mapping from each column's name to its values."""


class FitResult:
    """A fitted model, as `fit` returns it. It is not meant to be constructed directly."""

    def __init__(self, result: core.FitResult, dataset: Dataset) -> None:
        self._dataset = dataset
        self._result = result
        self._fit = result.fit

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON values, with `None` for what is undefined."""
        return with_unknowns(self._result, self._unknowns)

    def predict(self, data: Columns) -> pd.DataFrame:
        """Predict at new rows, with intervals for the mean (ci) and for a measurement (pi)."""
        table = conformed(self._fit, from_frame(data))
        if remark := units_remark(self._fit.frame, table):
            warnings.warn(remark, stacklevel=2)
        columns = self._result.predicted(table)
        index = data.index if isinstance(data, pd.DataFrame) else None
        return pd.DataFrame(columns, index)

    def calibrate(self, y: "float | Sequence[float] | pd.Series[float]") -> pd.DataFrame:
        """Read X off the curve from each measured Y, with its interval.

        A Y that the curve meets twice within the fitted range has two rows, under one index.
        One that it never meets, or that is missing, gets NaN.
        """
        predictor = only_predictor(self._fit)
        try:
            measured = pd.Series(y, dtype=float)
        except (TypeError, ValueError):
            raise InputError("y must be a number, or a list of numbers.") from None
        found = [read_off(self._fit, predictor, value) or [NOWHERE] for value in measured]
        rows = [astuple(one) for readings in found for one in readings]
        index = measured.index.repeat([len(readings) for readings in found])
        return pd.DataFrame(rows, index, columns=["x", "ci_low", "ci_high", "in_range"])

    def score(self, data: Columns) -> dict[str, float]:
        """Measure the fit's error on other rows, without refitting.

        The keys are `n`, and `mse` and `r_squared`, or for classes `log_loss`, `accuracy` and
        `auc`. Rows that cannot be scored are left out, and named in a warning.
        """
        score, remarks = checked_score(self._result, from_frame(data))
        for remark in remarks:
            warnings.warn(remark, stacklevel=2)
        return score.outcomes.measures()

    def plot(self, name: str | None = None) -> "Figure":
        """Draw a plot such as `"fit"` or `"residuals"`, by default the first that the window shows.

        The figure shows in a notebook and has `savefig`. pyplot does not know of it, and the
        backend and `rcParams` are left as they are. Remarks on the figure come as warnings.
        """
        from regstudio.export.paper.renderer import FigureRenderer  # matplotlib is slow to import
        from regstudio.export.paper.standalone import StandaloneFigure

        source = self._source()
        panel = PanelSpec(source.dataset.fit_id, source.plots[0][0] if name is None else name)
        figure = FigureSpec(panels=(panel,))
        renderer = FigureRenderer(source)
        drawing = renderer.draw(figure)
        if drawing.problems:
            raise InputError(drawing.problems[0])
        for remark in drawing.remarks:
            warnings.warn(remark, stacklevel=2)
        if (pages := renderer.page_count(figure)) > 1:
            warnings.warn(f"This is the first of {pages} pages.", stacklevel=2)
        return StandaloneFigure.of(drawing)

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the result to a file, in the format that is named or else that of the suffix.

        The formats are those of `regstudio fit --format`. Remarks on the export come as warnings.
        """
        if format is not None and format not in FORMATS:
            raise InputError(
                f"There is no format {format}. {suggestion(format, FORMATS, 'formats')}"
            )
        export_format = FORMATS[format] if format else format_for(Path(path))
        source = self._source()
        write(export_format.render(source), Path(path), self._dataset.origin.sources)
        for remark in sorted(source.remarks):
            warnings.warn(remark, stacklevel=2)

    @cached_property
    def _unknowns(self) -> Unknowns | str | None:
        return unknowns_or_reason(self._result, self._dataset.saved_fit.unknowns, Progress())

    def _source(self) -> ExportSource:
        plots = View().plots_of(self._fit)
        return ExportSource(Project.of(self._dataset), self._result, plots=plots)

    @property
    def parameters(self) -> pd.DataFrame:
        """The estimates with their errors, tests and intervals, indexed by the parameter's name."""
        return pd.DataFrame(self._result.parameters, columns=Estimate._fields).set_index("name")

    @property
    def statistics(self) -> dict[str, float]:
        """The statistics that apply to the fit, with NaN for one that is undefined."""
        return dict(self._result.statistics)

    @property
    def groups(self) -> pd.DataFrame:
        """A row for each group, indexed by its level. Without `by` there are no rows."""
        result = self._result
        if (screening := result.screening) is None:
            return pd.DataFrame({"level": [], "status": [], "n": []}).set_index("level")
        entries = pd.DataFrame(result.group_entries).drop(columns="statistics")
        statistics = pd.DataFrame([group.statistics for group in result.groups])
        columns: dict[str, Any] = {}
        for place, name in enumerate(screening.names):
            estimates, errors, _, _, lows, highs = screening.reported[:, place].T
            label = f"{name}_estimate" if name in entries or name in statistics else name
            columns |= {label: estimates, f"{name}_std_error": errors}
            columns |= {f"{name}_ci_low": lows, f"{name}_ci_high": highs}
            if screening.has_limit[:, place].any():
                columns[f"{name}_limit"] = [screening.limit_text(n, place) for n in entries.index]
        return pd.concat([entries, pd.DataFrame(columns), statistics], axis=1).set_index("level")

    @property
    def trace(self) -> pd.DataFrame:
        """The parameters at each step, where step 0 is the start. A very long run is thinned."""
        return pd.DataFrame(parameters_by_step(self._result), self._steps)

    @property
    def losses(self) -> "pd.Series[float]":
        """The loss at each step of the run, where step 0 is the start."""
        return pd.Series(losses_by_step(self._result), self._steps, name="loss")

    @property
    def _steps(self) -> "pd.Index[int]":
        return pd.Index(steps_of(self._result), name="step")

    def __repr__(self) -> str:
        return as_text(self._result, self._unknowns)

    def _repr_html_(self) -> str:
        return as_notebook_html(self._result, self._unknowns)
