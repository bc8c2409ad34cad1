"""All groups in one fit, with shared parameters and one noise level."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_frame, fit_reweighting
from regstudio.fitting.fit import Fit
from regstudio.fitting.groups.apart import GroupsApart
from regstudio.fitting.groups.branches import kept_on_branches, on_one_branch
from regstudio.fitting.groups.many import MIN_GROUPS, fit_by_blocks, suits_blocks
from regstudio.fitting.groups.separate import frame_of_group, places_by_group, request_for
from regstudio.fitting.groups.short_runs import fit_until_held_up, may_end_early
from regstudio.fitting.inference.nested import NestedTest, nested_test
from regstudio.fitting.model.frame import Joint, Level, ModelFrame
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.model import BY_NAME, model_of
from regstudio.fitting.resolve.values import free_count
from regstudio.fitting.solving.prepare import prepare
from regstudio.models.design_matrix import check_size
from regstudio.models.factors import Category
from regstudio.models.grouped import JointStatement, Sharing
from regstudio.models.predictors.grouped import for_each_group
from regstudio.models.terms import MAX_PARAMETERS
from regstudio.optimizers.trace import Trace

MAX_JOINT_GROUPS = 10_000


def fit_jointly(frame: ModelFrame, spec: FitSpec, groups: Category, progress: Progress) -> Fit:
    """Fit the groups that have rows, all at once."""
    members = places_by_group(frame, groups)
    groups = replace(groups, levels=tuple(compress(groups.levels, map(len, members))))
    if len(groups.levels) > MAX_JOINT_GROUPS:
        raise InputError(
            f"{groups.label} has {len(groups.levels):,} groups; the limit is "
            f"{MAX_JOINT_GROUPS:,} where parameters are shared."
        )
    sharing = Sharing(groups, tuple(frame.coefficient_names), frozenset(spec.shared))
    request = _joint_request(spec, sharing)
    joined = _joined(frame, sharing, np.empty((0, len(sharing.names))))
    _check_size(joined, request)
    if not joined.has_terms:
        joined = _joined(frame, sharing, _guesses(frame, spec, sharing, progress))
    return _fitted(joined, request, fit_reweighting, progress)


def differences(fit: Fit, progress: Progress) -> dict[str, NestedTest]:
    """Test each shared parameter against the same fit with one of it for each group."""
    sharing = fit.frame.sharing
    assert sharing
    tests = {}
    for name in sharing.parameters:
        if len(sharing.groups.levels) > 1 and name in sharing.shared and name not in fit.spec.fix:
            progress.report(f"Testing whether {name} differs")
            tests[name] = NestedTest("F" if fit.family.reduces_to_squares else "chi-squared", 0)
            with suppress(InputError):
                tests[name] = nested_test([fit], [_unshared(fit, name, progress.nested())])
    progress.report("Testing")
    return tests


def members(fit: Fit, codes: Sequence[int]) -> list[Fit]:
    """Return some groups' sides of a joint run, to draw. None has its own uncertainty."""
    joint = fit.frame.joint
    assert joint
    sharing = joint.sharing
    fits = []
    places = places_by_group(joint.single, sharing.groups)
    for code in codes:
        part = frame_of_group(joint.single, sharing.groups, code, places[code])
        path = fit.path[:, sharing.places[code]]
        start = dict(zip(sharing.parameters, path[-1].tolist(), strict=True))
        spec = replace(request_for(part, fit.spec), start=start, fix={}, bounds={})
        loss = prepare(model_of(part, spec), Progress())
        points = np.array([loss.point_of(theta) for theta in path])
        fits.append(Fit(spec, loss, fit.status, Trace(fit.trace.steps, points, fit.trace.losses)))
    return fits


def _joint_request(spec: FitSpec, sharing: Sharing) -> FitSpec:
    """Give each group's parameter what was said of all. A value for one group overrides that."""
    options: dict[str, Any] = {}
    for option in BY_NAME:
        given = getattr(spec, option)
        for_all = {name: value for name, value in given.items() if name in sharing.parameters}
        for_one = {name: value for name, value in given.items() if name not in for_all}
        options[option] = sharing.per_group(for_all) | for_one
    return replace(spec, **options)


def _joined(single: ModelFrame, sharing: Sharing, guesses: Floats) -> ModelFrame:
    codes = single.codes_of(sharing.groups)[single.rows]
    return replace(
        single,
        statement=JointStatement(single.statement, sharing),
        predictors=tuple(for_each_group(one, sharing, codes) for one in single.predictors),
        joint=Joint(sharing, single, guesses),
    )


def _guesses(frame: ModelFrame, spec: FitSpec, sharing: Sharing, progress: Progress) -> Floats:
    """Return three starts for the joint fit.

    The first is from the groups apart. The second is from them apart again, with the shared
    parameters held, which serves where a group alone does not determine its curve.
    The third is from all the rows as one group.
    """
    spec = spec.run_by("auto", derive={})
    count = len(sharing.groups.levels)
    is_shared = np.isin(sharing.parameters, list(sharing.shared))

    def coefficients(fit: Fit) -> Floats:
        return fit.model.coefficients_in(fit.best_theta)

    def apart(request: FitSpec, otherwise: Floats) -> Floats:
        groups = GroupsApart(frame, request, sharing.groups)
        found = np.tile(otherwise, (count, 1))
        solutions = groups.solutions(list(range(count)), progress, with_reports=False)
        for code in range(count):
            progress.report(f"Group {code + 1:,} of {count:,}", code / count)
            solution = solutions.get(code)
            if solution and not solution.is_flat:
                found[code] = solution.theta[: len(otherwise)]
            else:
                with suppress(InputError):
                    found[code] = coefficients(groups.short_fit(code, solution, progress.nested()))
        return found

    whole = replace(frame, within=Level(sharing.groups, 0))
    pooled = fit_frame(whole, request_for(whole, spec), progress)
    together = coefficients(pooled)
    if frame.has_terms:  # their likelihood has one maximum, which any start finds
        guess = np.empty((1, len(sharing.names)))
        guess[0, sharing.places] = np.nan_to_num(together)
        return guess
    alone = apart(spec, together)
    if frame.statement.typed and frame.equation:
        parameters = pooled.parameters.among(pooled.parameters.is_coefficient)
        alone = on_one_branch(frame, places_by_group(frame, sharing.groups), alone, parameters)
    typical = np.where(is_shared, np.quantile(alone, 0.5, axis=0, method="lower"), together)
    pairs = zip(sharing.parameters, typical.tolist(), strict=True)
    held = {name: value for name, value in pairs if name in sharing.shared}
    with_shared_held = apart(replace(spec, fix={**spec.fix, **held}), typical)
    with_shared_held = kept_on_branches(frame, with_shared_held, alone)

    guesses = np.empty((3, len(sharing.names)))
    guesses[0, sharing.places] = np.where(is_shared, typical, alone)
    guesses[1, sharing.places] = np.where(is_shared, typical, with_shared_held)
    guesses[2, sharing.places] = together
    return guesses


def _unshared(fit: Fit, name: str, progress: Progress) -> Fit:
    """Refit with one parameter no longer shared. The fit is a start, so it cannot end above it."""
    joint = fit.frame.joint
    assert joint
    before = joint.sharing
    after = replace(before, shared=before.shared - {name})
    starts = np.vstack([fit.model.coefficients_in(fit.best_theta), joint.guesses])
    guesses = np.empty((len(starts), len(after.names)))
    guesses[:, after.places] = starts[:, before.places]
    single = joint.single.take(np.flatnonzero(np.isin(joint.single.rows, fit.frame.rows)))
    frame = replace(_joined(single, after, guesses), weights=fit.frame.weights)
    request = _joint_request(fit.spec.run_by("auto", start={}), after)
    _check_size(frame, request)
    return _fitted(frame, request, fit_frame, progress)


def _check_size(frame: ModelFrame, spec: FitSpec) -> None:
    """Refuse too many parameters. The usual limit does not hold for a fit block by block."""
    count = free_count(frame, spec)
    if count <= MAX_PARAMETERS or count > len(frame):
        check_size(count, len(frame))
    elif not suits_blocks(model_of(frame, spec)):
        raise InputError(
            f"The model has {count:,} parameters. Past {MAX_PARAMETERS:,} it needs the automatic "
            "method, the usual loss, classical errors, Wald intervals, weights from the data, and "
            "the same bounds and fixed values for every group."
        )


def _fitted(
    frame: ModelFrame,
    spec: FitSpec,
    all_at_once: Callable[[ModelFrame, FitSpec, Progress], Fit],
    progress: Progress,
) -> Fit:
    """Fit many groups block by block, and otherwise with one matrix for all the parameters."""
    assert frame.joint
    is_many = len(frame.joint.sharing.groups.levels) >= MIN_GROUPS and not frame.has_terms
    needs_blocks = free_count(frame, spec) > MAX_PARAMETERS
    if (is_many or needs_blocks) and suits_blocks(model := model_of(frame, spec)):
        try:
            return fit_by_blocks(model, progress)
        except InputError:  # one matrix can say more of a minimum that is not plain
            if needs_blocks:
                raise
    if not frame.has_terms and may_end_early(model := model_of(frame, spec)):
        return fit_until_held_up(model, progress)
    return all_at_once(frame, spec, progress)
