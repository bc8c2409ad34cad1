"""Chooses the strength of a penalty by cross-validation.

The rows are dealt into folds. Each fold is predicted by the path of fits to the other rows, which
are standardized by themselves.
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.penalty import CrossValidation, penalties_of
from regstudio.fitting.objective.data_term import data_term_of
from regstudio.fitting.request.penalty import CROSS_VALIDATED
from regstudio.fitting.solving import network_path
from regstudio.fitting.solving.network_path import NetworkPath
from regstudio.fitting.solving.path import PenaltyPath, path_of

FOLDS = 10
FEWEST_ROWS = 4
MAX_ROWS = 20_000
"""The most rows that a path takes, unless it is of linear least squares."""
AT_A_TIME = 5
"""The strengths that each fold takes in its turn, unless the path is of linear least squares."""
HOPELESS = 4
"""Such a path ends once the error lies this many standard errors above the least so far."""
REMEMBERED = 64
"""The most answers that are kept for one table."""
HELD_OUT_WHOLE = (
    "Each row counts many observations, and is held out whole. In a table of counts that makes "
    "the held-out error too high. Use a row for each observation."
)

Answer = TypeVar("Answer")
_answers = WeakKeyDictionary[Table, dict[object, object]]()


def with_strength_chosen(model: Model, progress: Progress) -> Model:
    """Return the model with the best λ, if its request leaves that to cross-validation."""
    if not (model.elastic_net and math.isnan(model.elastic_net.strength)):
        return model
    found = cross_validation_of(model, progress)
    return replace(model.with_strength(found.best), cross_validation=found)


def cross_validation_of(model: Model, progress: Progress) -> CrossValidation:
    """Return the held-out error of a penalized model at each strength, whatever its own is."""
    return model.cross_validation or _remembered(_cross_validated, model, progress)


def strengths_of(model: Model, progress: Progress) -> Floats:
    """Return the strengths that are worth trying for a penalized model, from the strongest down."""
    return _remembered(_strengths, model, progress)


def coefficient_path(model: Model, progress: Progress) -> Floats:
    """Return θ at each of `strengths_of`, as `[strength, parameter]`."""
    return _remembered(_coefficients, model, progress)


def folds_of(frame: ModelFrame, seed: int) -> Indices:
    """Return the fold of each row. Each fold gets the same share of each class."""
    if frame.is_summarized:  # a row's measurements are known only together
        _, numbers = np.unique(frame.rows, return_inverse=True)
        return np.asarray(np.random.default_rng(seed).permutation(numbers[-1] + 1)[numbers] % FOLDS)
    order = np.random.default_rng(seed).permutation(len(frame))
    if frame.classes:
        order = order[np.argsort(frame.y[order], kind="stable")]
    folds = np.empty(len(frame), np.intp)
    folds[order] = np.arange(len(frame)) % (network_path.FOLDS if frame.network else FOLDS)
    return folds


@quietly
def _remembered(
    work: Callable[[Model, Progress], Answer], model: Model, progress: Progress
) -> Answer:
    """Do some work on a model's path, or recall it from a fit that differs only in λ or its run."""
    frame = model.frame
    digest = hashlib.blake2b()
    for values in (frame.rows, frame.excluded, frame.y, frame.weights):
        digest.update(np.ascontiguousarray(values).data)
    spec = model.spec.run_by("auto", strength=CROSS_VALIDATED, start={}, standardize=True)
    key = (work, repr(spec), digest.digest())
    known = _answers.setdefault(frame.table, {})
    if (answer := known.get(key)) is None:
        answer = work(_on_few_enough_rows(replace(model, spec=spec, method="auto")), progress)
        if len(known) >= REMEMBERED:
            known.clear()
        known[key] = answer
    return cast("Answer", answer)


def _on_few_enough_rows(model: Model) -> Model:
    most = network_path.MAX_ROWS if model.is_network else MAX_ROWS
    if model.is_quadratic or len(model.frame) <= most:
        return model
    chosen = np.random.default_rng(model.spec.seed).choice(len(model.frame), most, False)
    return _standardized_on(model, np.sort(chosen))


def _standardized_on(model: Model, places: Indices) -> Model:
    part = model.take(places)
    penalties = penalties_of(part.frame, part, part.parameters, part.spec.strength)
    return replace(part, penalties=penalties)


def _strengths(model: Model, progress: Progress) -> Floats:
    return path_of(model, progress).strengths()


def _coefficients(model: Model, progress: Progress) -> Floats:
    path = path_of(model, progress)
    return path.along(path.strengths(), partial(progress.report, "Trying strengths"))


def _cross_validated(model: Model, progress: Progress) -> CrossValidation:
    _check_rows(model.frame)
    whole = path_of(model, progress)
    strengths = whole.strengths()
    folds = folds_of(model.frame, model.spec.seed)
    count = int(folds.max()) + 1
    tests = [data_term_of(model.take(np.flatnonzero(folds == fold))) for fold in range(count)]
    sizes = np.array([test.frame.observations for test in tests])
    # The data term is the RSS, or twice the negative log-likelihood.
    divisors = sizes * (1 if model.by_squares else 2)

    paths: dict[int, PenaltyPath | NetworkPath] = {}
    errors = np.empty((count, len(strengths)))
    stride = len(strengths) if model.is_quadratic or model.is_network else AT_A_TIME
    for end in range(stride, len(strengths) + 1, stride):
        part = slice(end - stride, end)
        for fold, test in enumerate(tests):
            training = np.flatnonzero(folds != fold)
            path = paths.get(fold) or whole.of_model(_standardized_on(model, training))
            if end < len(strengths):
                paths[fold] = path
            done = (part.start + stride * fold / count) / len(strengths)
            report = partial(progress.report, "Cross-validating", done)
            report()
            errors[fold, part] = test.values(path.along(strengths[part], report))
        mean, std_error = _mean_over_folds(errors[:, :end] / divisors[:, None], sizes)
        best = mean.argmin()
        if end >= len(strengths) / 2 and mean[-1] > mean[best] + HOPELESS * std_error[best]:
            break
    if not np.isfinite(mean[best]):
        raise InputError(
            "Cross-validation cannot choose λ: at every strength, some held-out row is impossible "
            "under the fit to the others. Give the strength as a number."
        )
    return CrossValidation(strengths[:end], mean, std_error, count, len(model.frame))


def _mean_over_folds(errors: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Return the mean of `[fold, strength]` and its standard error. NaN is made infinite."""
    mean = np.average(errors, axis=0, weights=sizes)
    variance = np.average((errors - mean) ** 2, axis=0, weights=sizes)
    return np.where(np.isfinite(mean), mean, np.inf), np.sqrt(variance / (len(sizes) - 1))


def _check_rows(frame: ModelFrame) -> None:
    reason = ""
    if (count := len(frame.distinct_places)) < FEWEST_ROWS:
        reason = f"it needs {FEWEST_ROWS} rows, and has {count}"
    for code, name in enumerate(frame.classes or ()):
        if np.count_nonzero(frame.y == code) == 1 and np.all(frame.y % 1 == 0):
            reason = f"the class {name} has only one row"
    if reason:
        raise InputError(f"Cross-validation cannot choose λ: {reason}. Give it as a number.")
