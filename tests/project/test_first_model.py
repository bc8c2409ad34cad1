"""The model that a table opens with, and the edits that change a column's role or the engine."""

from dataclasses import replace

import numpy as np
import pytest

from regstudio.data.frames import from_frame
from regstudio.data.options import Reading, ReadOptions
from regstudio.fitting.request.engines import DESCENT, ENGINES, LIKELIHOOD, engine_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.first_guess import first_guess
from regstudio.project import roles
from regstudio.project.fit_edits import with_engine
from regstudio.project.kinds import LINEAR, LOGISTIC
from regstudio.project.opening import dataset_of, opened

A, B, C, D = np.random.default_rng(0).normal(size=(4, 60))
ROWS = np.arange(60)
CODES = ROWS % 3
YES = np.where(B + C / 2 > 0, "yes", "no")
SIGNS = np.where(A * B > 0, "agree", "differ")
SPECIES = np.repeat(["setosa", "versicolor", "virginica"], 20)
FLOWERS = from_frame({"length": A, "width": B, "Species": SPECIES})


@pytest.mark.parametrize(
    ("data", "model"),
    [
        ({"t": [1, 2, 3], "signal": [2, 5, 9], "other": [1, 0, 1]}, "signal ~ t"),
        ({"ID": [1, 2, 3], "name": [*"abc"], "dose": [1, 2, 4], "r": [2, 5, 9]}, "r ~ dose"),
        ({"y": [3, 1, 2], "k": [1, 1, 1], "x": [1, 5, 3]}, "y ~ x"),
        ({"g": [*"abab"], "mass (g)": [1, 5, 3, 4]}, "`mass (g)` ~ g"),
        ({"v": [1, 5, 3]}, "v ~ 1"),
        ({"g": [*"abc"]}, "None"),
        ({"age": A, "sex": ROWS % 2 + 1, "target": B + D / 2, "bmi": B, "s1": C}, "target ~ bmi"),
        ({"SalePrice": A, "rooms": B, "area": A + C / 3}, "SalePrice ~ area"),
        ({"mpg": A, "hp": B, "wt": D / 3 - A, "gear": CODES}, "mpg ~ wt"),
        ({"Subject": CODES, "Wt": B, "Time": ROWS, "conc": C}, "conc ~ Time"),
        ({"volts": A, "amps": B, "amps_sd": C}, "amps ~ volts"),
        ({"u": A, "v": B, "sv": C, "patient_id": ROWS[::-1]}, "v ~ u"),
        ({"height": A, "weight": B, "sex": np.where(C > 0, "m", "f")}, "weight ~ height"),
        ({"wage": A, "age": B}, "wage ~ age"),
        ({"time": A, "NO": B}, "NO ~ time"),
        ({"a": A, "b": B, "arm": YES}, "b ~ a"),
        ({"x": A, "y": B, "label": YES}, "y ~ x"),
        ({"hours": A, "Class section": SPECIES, "Exam score": B}, "`Exam score` ~ hours"),
        ({"Mark": A, "class size": B}, "Mark ~ `class size`"),
        ({"Class": SPECIES, "Survived": YES, "fare": D}, "Survived ~ fare"),
        ({"Class": SPECIES, "ash": A, "intensity": B}, "Class ~ ash + intensity"),
        ({"a": A, "b": B, "c": C, "d": D}, "d ~ a"),  # no correlation is beyond chance
    ],
)
def test_the_first_guess_is_a_sensible_line(data, model):
    assert str(first_guess(from_frame(data))) == model


def test_a_named_response_is_found_among_many_columns():
    columns = {f"c{n}": np.roll(A, n) for n in range(300)}
    data = dict([*list(columns.items())[:150], ("Target", B), *list(columns.items())[150:]])
    assert first_guess(from_frame(data)).columns[0] == "Target"


@pytest.mark.parametrize(
    ("data", "model", "family"),
    [
        ({"a": A, "b": B, "sick": YES}, "sick ~ b", "binomial"),
        ({"Survived": 1 * (YES == "yes"), "b": B, "fare": D}, "Survived ~ b", "binomial"),
        ({"a": A, "b": B, "signs": SIGNS}, "signs ~ a + b", "binomial"),
        ({"x1": A, "x2": B, "out": 1 * (A * B > 0)}, "out ~ x1 + x2", "binomial"),
        ({"a": A, "b": A + B / 2, "kind": np.where(C > 0, "wild", "mutant")}, "b ~ a", "gaussian"),
        ({"x": [1, 2, 3], "y": [0, 1, 1]}, "y ~ x", "gaussian"),
        ({"a": A, "b": B, "c": C + ROWS // 20, "kind": SPECIES}, "kind ~ c + a", "multinomial"),
        ({"a": A, "b": B, "target": CODES}, "target ~ a + b", "multinomial"),
        ({"a": A, "b": B, "visits": CODES, "y": CODES}, "y ~ visits", "gaussian"),
        ({"a": A, "b": B, "c": C, "site": SPECIES}, "a ~ b", "gaussian"),
        ({"dose": A, "signal": B, "label": SPECIES}, "signal ~ dose", "gaussian"),
    ],
)
def test_classes_open_as_a_logistic_model(data, model, family):
    spec = opened(Reading(from_frame(data), (), ReadOptions()), (), ReadOptions()).spec
    assert (spec.model, spec.family) == (model, family)


def test_the_column_of_groups_is_not_guessed_to_be_the_response():
    reading = Reading(from_frame({"a": A, "b": B, "c": C, "kind": SPECIES}), (), ReadOptions())
    assert opened(reading, (), ReadOptions(), spec=FitSpec("", by="kind")).spec.model == "a ~ b"
    assert LINEAR.convert(opened(reading, (), ReadOptions())).spec.family == "gaussian"


@pytest.mark.parametrize(
    ("spec", "model"),
    [
        (FitSpec("width ~ length", where='Species != "setosa"'), "Species ~ length"),
        (FitSpec('Species == "setosa" ~ width'), 'Species == "setosa" ~ width'),
        (FitSpec("width > 0 ~ length"), "width > 0 ~ length"),
    ],
)
def test_logistic_takes_the_classes_in_the_rows_that_are_used(spec, model):
    dataset = LOGISTIC.convert(dataset_of(FLOWERS, spec))
    assert (dataset.spec.model, dataset.spec.family) == (model, "binomial")
    assert LINEAR.convert(dataset).spec.family == "gaussian"


def test_rows_that_are_excluded_by_hand_do_not_count_as_a_class():
    dataset = replace(dataset_of(FLOWERS, FitSpec("width ~ length")), excluded=ROWS >= 40)
    assert LOGISTIC.convert(dataset).spec.model == "Species ~ length"


@pytest.mark.parametrize(
    ("before", "edit", "name", "after"),
    [
        ("width ~ length", roles.with_y, "length", "length ~ width"),
        ("width ~ length", roles.with_x, "width", "length ~ width"),
        ("width ~ length", roles.with_x, "Species", "width ~ Species"),
        ("width ~ length", roles.with_x_toggled, "Species", "width ~ length + Species"),
        ("width ~ length*Species", roles.with_x_toggled, "Species", "width ~ length"),
        ("width ~ length*Species", roles.with_groups, "Species", "width ~ length"),
        ("width ~ 0 + Species", roles.with_groups, "Species", "width ~ 1"),
        ("width = a*length^b", roles.with_y, "length", "length = a*width^b"),
        ("width = a*length^b", roles.with_x, "width", "length = a*width^b"),
        ("width ~ gamma()", roles.with_y, "length", "length ~ gamma()"),
    ],
)
def test_a_column_takes_a_role_in_any_kind_of_model(before, edit, name, after):
    assert edit(dataset_of(FLOWERS, FitSpec(before)), name).spec.model == after


def test_the_family_follows_the_response():
    logistic = roles.with_y(dataset_of(FLOWERS, FitSpec("width ~ length")), "Species")
    assert logistic.spec.family == "multinomial"
    assert roles.with_y(logistic, "width").spec == FitSpec("width ~ length")


@pytest.mark.parametrize(
    "spec",
    [
        FitSpec("width ~ length"),
        FitSpec("width = a*exp(b*length)"),
        FitSpec("width > 0 ~ length", family="binomial"),
        FitSpec("width ~ normal()"),
    ],
)
def test_every_kind_of_model_has_the_same_engines_and_a_descent_keeps_the_loss(spec):
    engines = ENGINES if spec.estimator.family.has_mean else (DESCENT, LIKELIHOOD)
    for first in engines:
        dataset = with_engine(dataset_of(FLOWERS, spec), first)
        for second in engines:
            assert engine_of(with_engine(dataset, second).spec) is second
        descent = with_engine(dataset, DESCENT).spec.estimator
        assert descent.by_likelihood == dataset.spec.estimator.by_likelihood
