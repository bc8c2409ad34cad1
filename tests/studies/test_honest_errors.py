"""Held-out errors and criteria where the usual way to get them would mislead."""

import numpy as np
import pandas as pd
import pytest

import regstudio
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.studies.comparison import compare
from regstudio.studies.complexity import complexities_of
from regstudio.studies.splits import Division
from regstudio.studies.validation import cross_validated


def analyzed(rows, model, **options):
    return analyze(from_frame(rows), FitSpec(model, **options))


def messages(result, code):
    return " ".join(note.message for note in result.notes if note.code == code)


@pytest.mark.parametrize(
    ("model", "family"), [("y ~ ns(x, 3)", "gaussian"), ("hit ~ I(x > median(x))", "binomial")]
)
def test_compare_learns_knots_and_summaries_in_each_fold(responses, model, family):
    order = np.random.default_rng(0).permutation(len(responses))
    errors = []
    for fold in range(10):
        held = responses.iloc[order[fold::10]]
        fit = regstudio.fit(responses.drop(held.index), model, family=family)
        errors += list(held[model.split()[0]] - fit.predict(held).fit)
    found = cross_validated(analyzed(responses, model, family=family), 0, Progress())
    assert found == pytest.approx(np.mean(np.square(errors)))


def test_a_penalized_fit_through_pure_noise_is_not_ranked():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 21))).add_prefix("x")
    wide = analyzed(noise, "x0 ~ .", penalty="ridge", strength=1e-3)
    constant = analyzed(noise, "x0 ~ 1")
    assert wide.statistics["bic"] < constant.statistics["bic"]
    assert "flatter" in messages(wide, "strength")
    row, _ = compare({"wide": wide, "constant": constant}, Progress())
    assert "Not ranked" in row.remark and np.isnan(row.bic_weight)


def test_a_table_of_counts_is_not_held_out_in_silence():
    counts = {"x": [0, 0, 1, 1, 2, 2], "y": [0, 1] * 3, "n": [90, 10, 50, 50, 10, 90]}
    result = analyzed(counts, "y ~ x", family="binomial", weights="n", penalty="lasso")
    assert "held out whole" in messages(result, "poorly-determined")
    assert "held out whole" in compare({"fit": result}, Progress())[0].remark
    plain = FitSpec("y ~ x", family="binomial", weights="n")
    assert "held out whole" in Division.by_share(result, 0.2, 0).validate(plain, Progress()).remark


def test_replicates_of_too_few_rows_cannot_be_cross_validated():
    summary = {"x": [1.0], "mean": [2.0], "sd": [0.5], "n": [9]}
    with pytest.raises(regstudio.InputError, match="needs 4 rows, and has 1"):
        analyzed(summary, "replicates(mean, sd, n) ~ x", penalty="ridge")


def test_a_group_that_lacks_a_class_is_in_doubt(responses):
    rows = responses[(responses.h == "no") | (responses.g != "c")]
    result = analyzed(rows, "g ~ x", family="multinomial", by="h", penalty="ridge", strength=0.1)
    assert "yes: No row has the class c" in messages(result, "not-identifiable")


def test_the_slider_surrounds_the_best_strength_for_large_counts(responses):
    rows = responses.assign(n=responses.n * 10**6)
    result = analyzed(rows, "n ~ x + z", family="poisson", penalty="ridge")
    strengths = list(complexities_of(result)["strength"].options)
    assert max(strengths[0], 1000) < result.strength < strengths[-1]
