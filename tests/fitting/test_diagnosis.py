from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import regstudio
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.report import result_of


def codes(fit):
    return [note.code for note in result_of(fit).notes]


def mended(fit):
    remedy = result_of(fit).notes[0].remedy
    excluded = np.isin(np.arange(len(fit.frame.table)), remedy.exclude)
    return fit_table(fit.frame.table, replace(fit.spec, **remedy.options), excluded)


@pytest.mark.parametrize(
    ("formula", "stated"),
    [
        ("x + z", "u = x + z "),
        ("1.8*x + 32", "u = 1.8*x + 32 "),
        ("z - 2*x - 1", "u = -2*x + z - 1 "),
        ("0*x + 7", "constant: u = 7 "),
        ("0*x", "constant: u = 0 "),
    ],
)
def test_a_redundant_column_is_named_with_what_it_equals(study, field, notes, formula, stated):
    study["u"] = [float(f"{value:.15g}") for value in study.eval(formula)]
    result, without = (regstudio.fit(study, m) for m in ("y ~ x + z + u + w", "y ~ x + z + w"))
    assert stated in notes(result)["collinear"]
    for key in ("estimate", "std_error", "p_value"):
        values = field(result, key)
        assert values.pop(3) is None
        assert values == pytest.approx(field(without, key))


def test_rounded_timestamps_do_not_hide_a_redundancy(study, notes):
    study["begin"] = 1.7e9 + study.z
    study["end"] = study.begin + study.x
    assert "end = begin + x " in notes(regstudio.fit(study, "y ~ begin + x + end"))["collinear"]


def test_each_fault_is_named_and_its_remedy_mends_it(study, fitted):
    noise = np.random.default_rng(0).normal(size=60)
    outlier = study.assign(y=study.x + noise)
    outlier.loc[4, ["x", "y"]] = [25, 0]
    cases = {
        "collinear": fitted(study.assign(u=2 * study.x), "y ~ x + u"),
        "curvature": fitted(study.assign(y=study.x**2 + noise), "y ~ z + x"),
        "uneven-spread": fitted(study.assign(y=9 * study.x + noise * study.x), "y ~ x"),
        "influential-row": fitted(outlier, "y ~ x"),
        "diverged": fitted(study, "y ~ x", method="gd", learning_rate=1.5),
        "max-steps": fitted(study, "y ~ x", method="gd", max_steps=3),
        "stalled": fitted(study, "y ~ x", method="gd", learning_rate=1e-30, start={"x": 1}),
        "no-optimum": fitted(study.assign(y=study.x), "y ~ x", method="mle"),
        "full-leverage": fitted(study.assign(g=["a"] * 59 + ["b"]), "y ~ g", covariance="hc3"),
    }
    for code, fit in cases.items():
        assert codes(fit)[0] == code
        assert code not in codes(mended(fit))
        assert mended(fit).converged


def test_near_collinearity_names_the_columns(study, notes):
    study["u"] = study.x + np.random.default_rng(1).normal(0, 0.01, 60)
    assert notes(regstudio.fit(study, "y ~ x + u + z"))["near-collinear"].startswith("x and u ")
    assert "near-collinear" not in notes(regstudio.fit(study, "y ~ poly(z, 3) + x*g"))


def test_well_behaved_data_seldom_gets_a_note(fitted):
    random, raised = np.random.default_rng(0), Counter()
    for trial in range(450):
        rows, width = (6, 12, 30, 100, 1000)[trial % 5], 1 + trial % 3
        x = random.normal(size=(width, rows)) + 0.5 * random.normal(size=rows)
        data = {f"x{n}": column for n, column in enumerate(x)}
        data["y"] = random.normal(size=width) @ x + random.normal(size=rows)
        raised.update(codes(fitted(data, "y ~ .")))
    assert raised.total() <= 9


def test_profile_intervals_say_that_they_are_not_robust(study, notes):
    plain = regstudio.fit(study, "y ~ x + z + g", intervals="profile")
    robust = regstudio.fit(study, "y ~ x + z + g", intervals="profile", covariance="hc3")
    assert "unused-option" not in notes(plain)
    assert "not robust" in notes(robust)["unused-option"]
