"""Edits to the request of the current fit."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from regstudio.data.table import Kind, Table
from regstudio.expressions.steps import split_off_steps
from regstudio.expressions.tree import Name
from regstudio.feedback.errors import InputError
from regstudio.fitting.inference.derived import parse_derived
from regstudio.fitting.request.censoring import NOT_WITH_LIMITS, is_censored
from regstudio.fitting.request.engines import FIRST_DESCENT, Engine, engine_of, engine_options
from regstudio.fitting.request.network import unset_for_a_network
from regstudio.fitting.request.outliers import obstacle_to_rout
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import frame_of, statement_of
from regstudio.fitting.resolve.model import noise_names
from regstudio.fitting.resolve.noise import noise_columns
from regstudio.models.design_matrix import INTERCEPT
from regstudio.models.editing import with_left_side
from regstudio.models.equation import Equation
from regstudio.models.factors import MAX_GROUPS
from regstudio.models.families.registry import FAMILIES
from regstudio.models.forms import Form, form_of, names_parameters
from regstudio.models.grouped import in_group
from regstudio.models.left_sides.registry import left_side_in
from regstudio.models.network import Network
from regstudio.models.predictors.network import BIAS, OUTPUT
from regstudio.project.noise_edits import noise_implied
from regstudio.project.penalty_edits import implied_by_penalty
from regstudio.project.project import Project

MAX_ROWS_SEEN = 20_000
"""The most rows that are sampled to learn the names of a model's parameters."""
LEAVE_THE_STEPS_ALONE = {"max_steps", "covariance", "intervals", "derive", "level"}
"""The options that no step of a run depends on, so that its changes of rate outlast them."""


def with_options(project: Project, **options: Any) -> Project:
    """Change options of the current fit, and reset the settings that no longer apply.

    A new model drops the start, and whatever else names a parameter that it no longer has.
    """
    old = project.spec
    options = _suiting_the_left_side(old, options)
    options = _implied_by_class_scores(old, options) | options
    implied: dict[str, Any] = {"outliers": None} | _implied(old, options)
    implied |= noise_implied(old, implied | options, options, project.table)
    spec = replace(old, **implied | options)
    if "outliers" not in options and not obstacle_to_rout(spec):
        spec = replace(spec, outliers=old.outliers)
    if spec.model != old.model:
        spec = _for_new_model(replace(spec, start=options.get("start", {})), project.table)
    else:
        before = set(parameters_of(old, project.table))
        gone = before - set(parameters_of(spec, project.table))
        if gone:
            mentioned = {*spec.start, *spec.fix, *spec.bounds, *spec.shared}
            spec = _keeping(spec, mentioned - gone)
    if old.by and (spec.by, spec.shared) != (old.by, old.shared):
        spec = _for_new_groups(spec, old, project.table)
    return project if spec == old else project.with_spec(spec)


def _suiting_the_left_side(old: FitSpec, options: dict[str, Any]) -> dict[str, Any]:
    """Complete some changes, if the left side suits one family only.

    A new left side brings its family. A new family leaves the plain response in its place.
    """
    model = options.get("model", old.model)
    form, arguments = left_side_in(model)
    if not (form and form.family and len(arguments) == len(form.arguments)):
        return options
    if form is not left_side_in(old.model).form:
        return {"weights": None, "sigma": None} | options | {"family": form.family}
    if options.get("family", form.family) != form.family:
        return options | {"model": with_left_side(model, form.value(arguments))}
    return options


def _implied(old: FitSpec, options: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults of the settings that no longer make sense after these changes."""
    model = options.get("model", old.model)
    implied = dict[str, Any]()
    form = form_of(model)
    family = options.get("family", old.family)
    is_density = form in (Form.DISTRIBUTION, Form.LIKELIHOOD)
    was_density = not old.estimator.family.is_regression
    if family != old.family or is_density != was_density:
        implied |= {"link": None, "loss": None, "event": None, "sigma": None, "start": {}}
        implied |= {
            "family": "gaussian",
            "method": old.method if old.estimator.is_watched else "auto",
        }
        implied |= {"learning_rate": None, "covariance": "auto"}
        if "fitted(" in (old.weights or ""):
            implied["weights"] = None
    implied |= _implied_by_censoring(old, model, family, options)
    if options.get("by", old.by) is None:
        implied["shared"] = ()
    if form is not form_of(old.model):
        implied["link"] = None
    implied |= unset_for_a_network(old, model)
    if _left_side(model) != _left_side(old.model):
        implied["event"] = None
    renewed = {key for key, value in options.items() if value != getattr(old, key)}
    if "learning_rate" in options or renewed - LEAVE_THE_STEPS_ALONE:
        implied["earlier_rates"] = ()
    if options.get("standardize") or renewed & {"method", "loss", "family"}:
        implied["summed"] = False
    if options.keys() & {"link", "event"}:
        implied["start"] = {}
    if options.get("loss") == "mse":
        implied["method"] = old.method if old.estimator.is_watched else "auto"
        implied["intervals"] = old.intervals.replace("profile", "wald")
    return implied | implied_by_penalty(old, implied | options)


def _implied_by_censoring(
    old: FitSpec, model: str, family: str, options: dict[str, Any]
) -> dict[str, Any]:
    """Stop using cells as limits where that cannot be, and clear what limits rule out."""
    implied = dict[str, Any]()
    if old.censored:
        has_family = form_of(model) in (Form.TERMS, Form.EQUATION)
        try:
            FitSpec(model, family=family if has_family else "gaussian", censored=True)
        except InputError:
            implied["censored"] = False
    cells_are_limits = (implied | options).get("censored", old.censored)
    if is_censored(model, cells_are_limits) and not old.estimator.family.is_censored:
        implied |= {option: getattr(FitSpec(""), option) for option in NOT_WITH_LIMITS}
        implied |= {"loss": None, "method": old.method if old.estimator.is_watched else "auto"}
        if "fitted(" in (old.weights or ""):
            implied["weights"] = None
    return implied


def _implied_by_class_scores(old: FitSpec, options: dict[str, Any]) -> dict[str, Any]:
    """Return the changes that follow from taking up or leaving a score for each class.

    Those scores need terms. Their parameters are named after the classes, and a penalty changes
    what they mean.
    """
    family = options.get("family", old.family)
    if not any(FAMILIES[name].has_class_scores for name in (old.family, family)):
        return {}
    unnamed = dict[str, Any](start={}, fix={}, bounds={}, derive={}, shared=())
    if form_of(options.get("model", old.model)) is not Form.TERMS:
        return unnamed | {"family": "gaussian"}
    is_alike = bool(options.get("penalty", old.penalty)) == bool(old.penalty)
    return {} if is_alike and family == old.family else unnamed


def _left_side(model: str) -> str:
    _, last = split_off_steps(model)
    return re.split("[~=]", last)[0].strip()


def _for_new_groups(spec: FitSpec, old: FitSpec, table: Table) -> FitSpec:
    """Drop the settings that name one group's parameter, where that no longer exists."""
    levels = _levels(old, table)

    def applies(name: str) -> bool:
        gone = spec.shared if spec.by == old.by else [""]
        return not any(in_group(one, level) in name for one in gone for level in levels)

    kept = _keeping(spec, [*filter(applies, [*spec.fix, *spec.bounds])])
    derive = {name: text for name, text in spec.derive.items() if applies(text)}
    return replace(kept, start={}, derive=derive, shared=spec.shared)


def _levels(spec: FitSpec, table: Table) -> list[str]:
    """Return the levels of the groups, if any setting may name one group's parameter."""
    column = table.by_name.get(spec.by or "")
    if column is None:
        return []
    texts = (*spec.fix, *spec.bounds, *spec.derive.values())
    if not any("[" in text for text in texts):
        return []
    return [*map(column.show, column.distinct[:MAX_GROUPS])]


def _for_new_model(spec: FitSpec, table: Table) -> FitSpec:
    """Drop the settings that name a parameter which the request's new model does not have."""
    spec = replace(spec, columns=tuple(table.by_name) if names_parameters(spec.model) else None)
    if not (parameters := parameters_of(spec, table)):
        return spec  # a slip in typing loses nothing
    if form_of(spec.model) is Form.TERMS and (
        spec.fix or spec.bounds or spec.derive or spec.shared
    ):
        with suppress(InputError):
            stride = len(table) // MAX_ROWS_SEEN + 1
            some = table.take(np.arange(0, len(table), stride))
            parameters += frame_of(some, spec).coefficient_names
    parameters += [in_group(name, level) for level in _levels(spec, table) for name in parameters]

    def applies(text: str) -> bool:
        with suppress(InputError):
            return bool(parse_derived(text, parameters))
        return False

    derive = {name: text for name, text in spec.derive.items() if applies(text)}
    return replace(_keeping(spec, parameters), derive=derive, start=spec.start)


def parameters_of(spec: FitSpec, table: Table) -> list[str]:
    """Return the names of a request's parameters, or none if its model is not valid.

    For a model of terms, these are only those that can be named without looking at the data.
    """
    try:
        model = statement_of(table, spec)
        noise_columns(table, spec)
    except InputError:
        return []
    if isinstance(model, Equation):
        return [*model.parameters, *noise_names(model.parameters, spec, table).values()]
    if isinstance(model, Network):
        return [f"{OUTPUT}:{BIAS}", *noise_names([], spec, table).values()]
    plain = (term[0].name for term in model.terms if len(term) == 1 and isinstance(term[0], Name))
    numeric = [name for name in plain if table.by_name[name].kind is not Kind.TEXT]
    intercept = [INTERCEPT] if model.intercept else []
    return [*intercept, *numeric, *noise_names(numeric, spec, table).values()]


def _keeping(spec: FitSpec, names: Collection[str]) -> FitSpec:
    """Keep only these parameters in a request's start, fixed values, bounds and shared list."""
    kept: dict[str, Any] = {
        option: {name: value for name, value in getattr(spec, option).items() if name in names}
        for option in ("start", "fix", "bounds")
    }
    return replace(spec, shared=tuple(name for name in spec.shared if name in names), **kept)


def in_effect(spec: FitSpec) -> FitSpec:
    """Return a request without the settings that the window keeps, hidden, for another engine."""
    if not spec.estimator.optimizer.takes_rate:
        spec = replace(spec, learning_rate=None, earlier_rates=())
    if spec.estimator.optimizer.invariant:
        spec = replace(spec, standardize=True)
    return spec if spec.estimator.optimizer.iterative else replace(spec, start={}, max_steps=None)


def with_engine(project: Project, engine: Engine) -> Project:
    """Put the current fit under an engine, unless it is under that one already."""
    if engine is engine_of(project.spec):
        return project
    return with_options(project, **engine_options(project.spec, engine))


def with_rate_after(project: Project, step: int, rate: float | None) -> Project:
    """Keep the current run up to a step, and have it carry on from there at another rate."""
    spec = project.spec.with_rate_after(step, rate)
    return project if spec == project.spec else project.with_spec(spec)


def with_next_seed(project: Project) -> Project:
    """Request a run from the random start of the next seed."""
    return with_options(project, seed=project.spec.seed + 1, start={})


def restarted(project: Project, start: dict[str, float]) -> Project:
    """Request a run from `start` that can be watched, under the same loss."""
    spec = project.spec
    method = spec.estimator.optimizer_name if spec.estimator.optimizer.iterative else FIRST_DESCENT
    loss = "likelihood" if spec.method == "mle" else spec.loss
    return with_options(project, start=start, method=method, loss=loss)
