"""The result of each group by itself: its own parameters, its own noise and its own failure.

Groups are fitted in stacks where they can be, and one at a time where they cannot.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import cancel_scope
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.fitting.diagnosis.severity import worst_first
from regstudio.fitting.estimation import fit_model, fit_reweighting
from regstudio.fitting.fit import Fit
from regstudio.fitting.group_result import GroupResult
from regstudio.fitting.groups.branches import estimates_of_converged, on_one_branch
from regstudio.fitting.groups.separate import (
    absence_notes,
    frame_of_group,
    places_by_group,
    request_for,
)
from regstudio.fitting.groups.short_runs import fit_while_in_range, flat_fit, may_end_early
from regstudio.fitting.groups.stack_report import MemberReport
from regstudio.fitting.groups.stacked import GroupSolution, solutions_of
from regstudio.fitting.linear.least_squares import factored
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.objective.objective import Objective, PrefitChecks
from regstudio.fitting.report import notes_of, result_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.model import BY_NAME, model_of, parameter_names
from regstudio.fitting.resolve.values import check_part
from regstudio.fitting.screening import MOST_TOLD_APART
from regstudio.models.factors import Category
from regstudio.models.grouped import in_group
from regstudio.optimizers.loop import Status
from regstudio.optimizers.trace import Trace


class GroupsApart:
    """A request, and the rows of each group that it is to be fitted to."""

    def __init__(self, frame: ModelFrame, spec: FitSpec, groups: Category) -> None:
        self._frame = frame
        self._spec = spec
        self._groups = groups
        self.members = places_by_group(frame, groups)
        """Where in the frame each group's rows are."""
        self._common_notes: list[Note] | None = None
        """The notes that every group in a stack has, which concern only the request."""

    def results(self, known: Mapping[int, GroupResult], progress: Progress) -> list[GroupResult]:
        """Return every group's result, given the `known` ones by their codes."""
        count = len(self.members)
        codes = [code for code in range(count) if code not in known]
        solutions = self.solutions(codes, progress)
        results = dict(known)
        for code in codes:
            solution = solutions.get(code)
            progress.report(f"Group {code + 1:,} of {count:,}", code / count)
            if solution and solution.report:
                results[code] = self._reported(code, solution.theta, solution.report)
            else:
                results[code] = self._alone(code, solution, progress.nested())
        groups = [results[code] for code in range(count)]
        if self._frame.statement.typed and self._frame.equation:
            for code, theta in self._twins_of_strays(groups):
                groups[code] = self._alone(code, GroupSolution(theta, None), progress.nested())
        return groups

    def solutions(
        self, codes: list[int], progress: Progress, with_reports: bool = True
    ) -> dict[int, GroupSolution]:
        """Return the solution of each of these groups that a stack can finish, by its code."""
        codes = self._unnamed(codes)
        if not codes:
            return {}
        try:
            model = model_of(self._frame, request_for(self._frame_of(codes[0]), self._spec))
        except InputError:  # each group is left to say so
            return {}
        members = [self.members[code] for code in codes]
        solutions = solutions_of(model, members, progress, with_reports)
        return {codes[number]: found for number, found in solutions}

    def fit(self, code: int, progress: Progress) -> Fit:
        """Fit one group by itself, from the search for a start on."""
        return fit_reweighting(*self._checked(code), progress)

    def short_fit(self, code: int, flat: GroupSolution | None, progress: Progress) -> Fit:
        """Fit a group that no stack has finished, and cut its run short if that is hopeless."""
        model = model_of(*self._checked(code))
        if not may_end_early(model):
            return self.fit(code, progress)
        if flat:
            return flat_fit(self._model_at(code, flat.theta), progress)
        return fit_while_in_range(model, progress)

    def _twins_of_strays(self, groups: list[GroupResult]) -> Iterator[tuple[int, Floats]]:
        """Yield the code and the twin of each group that has crossed to another branch.

        A group that the request names is left where that puts it.
        """
        estimates = estimates_of_converged(groups)
        codes = self._unnamed(list(estimates))
        if not codes:
            return
        model = model_of(self._frame, request_for(self._frame_of(codes[0]), self._spec))
        if not model.is_automatic:
            return
        theta = np.array([estimates[code] for code in codes])
        members = [self.members[code] for code in codes]
        moved = on_one_branch(self._frame, members, theta, model.parameters)
        for place in np.flatnonzero((moved != theta).any(axis=1)).tolist():
            yield codes[place], moved[place]

    def _unnamed(self, codes: list[int]) -> list[int]:
        """Leave out the groups that the request names, each of which has a model of its own."""
        plain = parameter_names(self._frame, self._spec)
        named = {name for option in BY_NAME for name in getattr(self._spec, option)} - set(plain)
        if not named:
            return codes
        levels = self._groups.levels
        return [c for c in codes if named.isdisjoint(in_group(n, levels[c]) for n in plain)]

    def _alone(self, code: int, solution: GroupSolution | None, progress: Progress) -> GroupResult:
        level = self._groups.levels[code]
        try:
            if solution is None or solution.is_flat:
                return group_result(level, self._unsolved(code, solution, progress), progress)
            fit = _at_its_minimum(self._model_at(code, solution.theta), progress)
        except InputError as error:
            return GroupResult(level, 0, Status.FAILED, {}, error=str(error))
        result = group_result(level, fit, progress)
        return replace(result, make_fit=partial(self._on_demand, code, solution.theta))

    def _unsolved(self, code: int, flat: GroupSolution | None, progress: Progress) -> Fit:
        """Fit a group that no stack has finished. In a screen, a hopeless run is cut short."""
        if len(self.members) > MOST_TOLD_APART:
            return self.short_fit(code, flat, progress)
        return self.fit(code, progress)

    def _reported(self, code: int, theta: Floats, report: MemberReport) -> GroupResult:
        own = report.summary.notes
        if report.is_complete and self._common_notes is not None:
            notes = worst_first([*own, *self._common_notes]) if own else self._common_notes
        else:
            fit = _at_its_minimum(self._model_at(code, theta), Progress())
            notes = worst_first(notes_of(fit))
            if report.is_complete and not own:
                self._common_notes = notes
        return GroupResult(
            self._groups.levels[code],
            len(self.members[code]),
            Status.CONVERGED,
            report.statistics,
            report.summary._replace(notes=notes) if notes else report.summary,
            partial(self._on_demand, code, theta),
        )

    def _on_demand(self, code: int, theta: Floats) -> Fit:
        """Make the fit of a group that a stack has solved. Terms are run from their flat start."""
        # The fit is kept, so the cancelling of whichever job first needs it must not cut it short.
        with cancel_scope(None):
            if self._frame.has_terms:
                return self.fit(code, Progress())
            return fit_model(self._model_at(code, theta), Progress())

    def _model_at(self, code: int, theta: Floats) -> Model:
        model = model_of(*self._checked(code))
        start = np.where(model.parameters.free, theta, model.parameters.start)
        return replace(model, parameters=model.parameters.starting_at(start))

    def _checked(self, code: int) -> tuple[ModelFrame, FitSpec]:
        """Return one group's frame and request, or refuse a group that cannot be fitted."""
        frame = self._frame_of(code)
        request = request_for(frame, self._spec)
        check_part(frame, request)
        return frame, request

    def _frame_of(self, code: int) -> ModelFrame:
        return frame_of_group(self._frame, self._groups, code, self.members[code])


def group_result(level: str, fit: Fit, progress: Progress) -> GroupResult:
    """Return the result of a group that has its fit."""
    result = result_of(fit, (), progress)
    result = replace(result, notes=[*absence_notes(fit.frame), *result.notes])
    return GroupResult(
        level, len(fit.frame), fit.status, result.statistics, result.summary(), lambda: fit
    )


def _at_its_minimum(model: Model, progress: Progress) -> Fit:
    """Return the fit of a model that starts at a verified minimum, and so needs no run."""
    parameters = model.parameters
    if model.has_closed_form or not parameters.in_objective.all():
        return fit_model(model, progress)
    is_unbounded = not parameters.bounded[parameters.is_coefficient].any()
    factors = factored(model.frame, progress) if model.frame.has_terms and is_unbounded else None
    loss = Loss(Objective(model, checks=PrefitChecks(factors)), model.spec.summed)
    trace = Trace(np.arange(1), loss.start[None], np.array([loss.value(loss.start)]))
    return Fit(model.spec, loss, Status.CONVERGED, trace)
