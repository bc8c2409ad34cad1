"""All groups in one fit, with shared parameters and one noise level."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit, fit_drawn, fit_sample, problem_for
from regstudio.fitting.groups.separate import BY_NAME, attempts, request_for, samples_of
from regstudio.fitting.inference.nested import NestedTest, nested_test
from regstudio.fitting.sample import Sample
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.trace import Trace
from regstudio.models.design_matrix import INTERCEPT, DesignMatrix, check_size
from regstudio.models.equation import Equation
from regstudio.models.factors import Category
from regstudio.models.grouped import JointEquation, JointFormula, JointRows, Sharing, joint_matrix


def fit_jointly(sample: Sample, spec: FitSpec, groups: Category, progress: Progress) -> Fit:
    parts = [part for part in samples_of(sample, groups) if len(part)]
    groups = replace(groups, levels=tuple(part.within.label for part in parts if part.within))
    sharing = Sharing(groups, tuple(sample.parameters), frozenset(spec.shared))
    request = _spread(spec, sharing)
    check_size(len(set(sharing.names) - set(request.fix)), len(sample))
    needs_guesses = not isinstance(sample.right_side, DesignMatrix)
    guesses = _guesses(sample, parts, spec, sharing, progress) if needs_guesses else np.empty(0)
    return fit_drawn(_joined(sample, sharing, guesses), request, progress)


def differences(fit: Fit, progress: Progress) -> dict[str, NestedTest]:
    """For each shared parameter, the test against the same fit with one for each group."""
    sharing, single = fit.sample.sharing, fit.sample.single
    assert sharing and single
    tests = {}
    for name in sharing.parameters if sharing.groups.levels[1:] else ():
        if name in sharing.shared and name not in fit.spec.fix:
            progress.report(f"Testing whether {name} differs")
            tests[name] = NestedTest("F" if fit.spec.is_gaussian else "chi-squared", 0)
            with suppress(InputError):
                tests[name] = nested_test([fit], [_unshared(fit, name, progress.nested())])
    progress.report("Testing")
    return tests


def members(fit: Fit) -> list[Fit]:
    """Each group's side of a joint run, for drawing. They have no uncertainty of their own."""
    sharing, single = fit.sample.sharing, fit.sample.single
    assert sharing and single
    fits = []
    for part, own in zip(samples_of(single, sharing.groups), sharing.places, strict=True):
        path = fit.path[:, own]
        start = dict(zip(sharing.parameters, path[-1].tolist(), strict=True))
        spec = replace(request_for(part, fit.spec), start=start, fix={}, bounds={})
        problem = problem_for(part, spec, Progress())
        points = np.array([problem.point_of(theta) for theta in path])
        fits.append(
            Fit(spec, problem, fit.status, Trace(fit.trace.steps, points, fit.trace.losses))
        )
    return fits


def _spread(spec: FitSpec, sharing: Sharing) -> FitSpec:
    """A value for one group overrides the one for all."""
    options: dict[str, Any] = {}
    for option in BY_NAME:
        given = getattr(spec, option)
        plain = {name: value for name, value in given.items() if name in sharing.parameters}
        options[option] = sharing.spread(plain) | {n: v for n, v in given.items() if n not in plain}
    return replace(spec, **options)


def _joined(single: Sample, sharing: Sharing, guesses: Floats) -> Sample:
    codes, model = sharing.groups.codes(single.scope_for(single.table))[single.rows], single.model
    if isinstance(model, Equation):
        equation = JointEquation(
            model.response, model.tree, model.components, model.typed, single=model, sharing=sharing
        )
        rows = JointRows(single.as_predictor(), sharing, codes, guesses)
        return replace(single, model=equation, right_side=rows, single=single)
    intercept = model.intercept and INTERCEPT in sharing.shared
    formula = JointFormula(model.response, model.terms, intercept, single=model, sharing=sharing)
    matrix = joint_matrix(single.matrix, sharing, codes)
    return replace(single, model=formula, right_side=matrix, single=single)


def _guesses(
    sample: Sample, parts: list[Sample], spec: FitSpec, sharing: Sharing, progress: Progress
) -> Floats:
    """From the groups apart, from all rows as one, and from the groups apart again with the shared
    parameters held, which serves where a group alone does not determine its curve."""
    spec, own = spec.run_by("auto", derive={}), slice(len(sharing.parameters))
    is_shared = np.isin(sharing.parameters, list(sharing.shared))

    def apart(request: FitSpec, otherwise: Floats) -> Floats:
        fits = (attempt.fit for attempt in attempts(parts, request, progress))
        return np.array([f.best_theta[own] if f else otherwise for f in fits])

    whole = replace(sample, within=parts[0].within)
    together = fit_sample(whole, request_for(whole, spec), progress).best_theta[own]
    alone = apart(spec, together)
    typical = np.where(is_shared, np.quantile(alone, 0.5, axis=0, method="lower"), together)
    held = {
        n: v
        for n, v in zip(sharing.parameters, typical.tolist(), strict=True)
        if n in sharing.shared
    }
    tables = [alone, apart(replace(spec, fix={**spec.fix, **held}), typical)]
    guesses = np.empty((3, len(sharing.names)))
    for guess, table in zip(guesses, tables, strict=False):
        guess[sharing.places] = np.where(is_shared, typical, table)
    guesses[-1, sharing.places] = together
    return guesses


def _unshared(fit: Fit, name: str, progress: Progress) -> Fit:
    """It sets out from the fit itself, so it cannot end above it."""
    before, single = fit.sample.sharing, fit.sample.single
    assert before and single
    after = replace(before, shared=before.shared - {name})
    check_size(len(set(after.names) - set(fit.spec.fix)), len(fit.sample))
    guesses = np.empty((1, len(after.names)))
    guesses[0, after.places] = fit.best_theta[before.places]
    if isinstance(joint := fit.sample.right_side, JointRows):
        guesses = np.vstack([guesses, np.empty((len(joint.guesses), len(after.names)))])
        guesses[1:, after.places] = joint.guesses[:, before.places]
    single = single.part(np.searchsorted(single.rows, fit.sample.rows))
    sample = replace(_joined(single, after, guesses), weights=fit.sample.weights)
    return fit_sample(sample, _spread(fit.spec.run_by("auto", start={}), after), progress)
