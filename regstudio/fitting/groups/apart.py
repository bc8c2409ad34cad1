"""The result of each group by itself: its own parameters, its own noise and its own failure.

A group that an edit did not touch keeps its result. The rest are fitted in stacks where they can
be, and one at a time where they cannot.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import cancel_scope
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit, fit_model, fit_reweighting
from regstudio.fitting.groups.separate import (
    absence_notes,
    frame_of_group,
    places_by_group,
    request_for,
)
from regstudio.fitting.groups.stacked import Solution, solutions_of
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.report import result_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.model import BY_NAME, model_of, parameter_names
from regstudio.fitting.resolve.values import check_part
from regstudio.fitting.result import GroupResult
from regstudio.models.factors import Category
from regstudio.models.grouped import in_group
from regstudio.optimizers.loop import Status


class GroupsApart:
    """A request, and the rows of each group that it is to be fitted to."""

    def __init__(self, frame: ModelFrame, spec: FitSpec, groups: Category) -> None:
        self._frame = frame
        self._spec = spec
        self._groups = groups
        self._members = places_by_group(frame, groups)

    def results(self, known: Mapping[int, GroupResult], progress: Progress) -> list[GroupResult]:
        """Return every group's result, given the `known` ones by their codes."""
        codes = [code for code in range(len(self._members)) if code not in known]
        solutions = self.solutions(codes, progress)
        results = dict(known)
        common: list[Note] | None = None
        for code in codes:
            solution = solutions.get(code)
            if solution is None or solution.report is None:
                continue
            if common is None:  # the first one's report has the notes that concern the request
                results[code] = self._alone(code, solution.theta, progress.nested())
                first = results[code].summary
                common = first.notes if first else None
            else:
                results[code] = self._of_stack(code, solution, common)

        remaining = [code for code in codes if code not in results]
        for number, code in enumerate(remaining, len(results)):
            count = len(self._members)
            progress.report(f"Group {number + 1:,} of {count:,}", number / count)
            theta = solutions[code].theta if code in solutions else None
            results[code] = self._alone(code, theta, progress.nested())
        return [results[code] for code in range(len(self._members))]

    def solutions(self, codes: list[int], progress: Progress) -> dict[int, Solution]:
        """Return the solution of each of these groups that a stack can finish, by its code."""
        plain = parameter_names(self._frame, self._spec)
        named = {name for option in BY_NAME for name in getattr(self._spec, option)} - set(plain)
        if named:  # a group that the request names has a model of its own
            levels = self._groups.levels
            codes = [c for c in codes if named.isdisjoint(in_group(n, levels[c]) for n in plain)]
        if not codes:
            return {}
        try:
            model = model_of(self._frame, request_for(self._frame_of(codes[0]), self._spec))
        except InputError:  # each group is left to say so
            return {}
        members = [self._members[code] for code in codes]
        return {codes[number]: found for number, found in solutions_of(model, members, progress)}

    def fit(self, code: int, theta: Floats | None, progress: Progress) -> Fit:
        """Fit one group by itself. With the θ that a stack found for it, that needs no search."""
        frame = self._frame_of(code)
        request = request_for(frame, self._spec)
        check_part(frame, request)
        if theta is not None and not frame.has_terms:
            model = model_of(frame, request)
            theta = np.where(model.parameters.free, theta, model.parameters.start)
            fit = fit_model(
                replace(model, parameters=model.parameters.starting_at(theta)), progress
            )
            if fit.converged:
                return fit
        return fit_reweighting(frame, request, progress)

    def _alone(self, code: int, theta: Floats | None, progress: Progress) -> GroupResult:
        level = self._groups.levels[code]
        try:
            fit = self.fit(code, theta, progress)
        except InputError as error:
            return GroupResult(level, 0, Status.FAILED, {}, error=str(error))
        return group_result(level, fit, progress)

    def _of_stack(self, code: int, solution: Solution, notes: list[Note]) -> GroupResult:
        assert solution.report
        summary = solution.report.summary
        return GroupResult(
            self._groups.levels[code],
            len(self._members[code]),
            Status.CONVERGED,
            solution.report.statistics,
            summary._replace(notes=notes) if notes else summary,
            partial(self._on_demand, code, solution.theta),
        )

    def _on_demand(self, code: int, theta: Floats) -> Fit:
        # The fit is kept, so the cancelling of whichever job first needs it must not cut it short.
        with cancel_scope(None):
            return self.fit(code, theta, Progress())

    def _frame_of(self, code: int) -> ModelFrame:
        return frame_of_group(self._frame, self._groups, code, self._members[code])


def group_result(level: str, fit: Fit, progress: Progress) -> GroupResult:
    """Return the result of a group that has its fit."""
    result = result_of(fit, (), progress)
    result = replace(result, notes=[*absence_notes(fit.frame), *result.notes])
    return GroupResult(
        level, len(fit.frame), fit.status, result.statistics, result.summary(), lambda: fit
    )
