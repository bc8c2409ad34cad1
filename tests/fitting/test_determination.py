"""Parameters that the data do not settle, and the doubt that a result is then in."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import regstudio
from regstudio.data.frames import from_frame
from regstudio.export.phrasing import outcome_text
from regstudio.fitting.analysis import analyze
from regstudio.fitting.diagnosis.severity import DOUBTS
from regstudio.fitting.diagnosis.skew import heights_at_ends
from regstudio.fitting.request.spec import FitSpec


def doses_up_to(highest, noise=3.0, seed=0, top=100):
    dose = np.repeat(np.geomspace(0.01, highest, 8), 3)
    y = top / (1 + 2 / dose) + np.random.default_rng(seed).normal(0, noise, len(dose))
    return pd.DataFrame({"dose": dose, "y": y})


def result(table, model="y = dose_response(dose)", **options):
    return analyze(from_frame(table), FitSpec(model, **options))


def doubt_in(found):
    return next(note for note in found.notes if note.code == "poorly-determined")


def test_a_whole_curve_is_in_no_doubt():
    found = result(doses_up_to(300))
    assert not found.is_doubtful
    assert outcome_text(found) == "Converged"


@pytest.mark.parametrize(
    "model", ["y = dose_response(dose)", "y = low + (high - low)/(1 + (half/dose)^slope)"]
)
def test_a_missing_plateau_is_named_and_fixing_it_mends_the_fit(model):
    table = doses_up_to(4, seed=1)
    found = result(table, model)
    assert outcome_text(found) == "Converged, with doubts"
    note = doubt_in(found)
    assert re.search("plateau (top|high|low). Measure at higher dose", note.message)
    assert note.alternative.options == {"intervals": "profile"}
    assert list(note.remedy.options["fix"].values()) == [100]
    assert not result(table, model, **note.remedy.options).is_doubtful


@pytest.mark.parametrize("model", ["y = hill(dose)", "y = log_hill(log10(dose))"])
def test_a_midpoint_outside_the_doses_is_named_however_precise_it_is(model):
    message = doubt_in(result(doses_up_to(1, noise=1e-3), model)).message
    assert "ec50 lies above the highest" in message


def test_a_control_at_zero_does_not_extend_the_doses():
    dose = np.repeat([0, 10, 30, 100, 300, 1000], 2)
    y = 100 / (1 + dose / 2) + np.random.default_rng(0).normal(0, 0.01, 12)
    message = doubt_in(result(pd.DataFrame({"dose": dose, "y": y}))).message
    assert "ec50 lies below the lowest dose" in message


def test_a_run_that_fails_for_want_of_a_plateau_says_so():
    found = result(doses_up_to(1, seed=8))
    assert not found.converged
    assert "plateau top" in found.notes[0].message
    assert "ec50" in doubt_in(found).message


def test_an_inactive_compound_has_no_ec50():
    for seed in range(6):
        found = result(doses_up_to(300, top=0, seed=seed))
        assert found.is_doubtful
        assert "no better than a flat line" in doubt_in(found).message


def test_the_height_at_a_wald_end_is_that_of_a_refit(fitted):
    t = np.array([1.0, 2, 3, 4, 5, 7])
    y = np.array([8.1, 10.6, 18.4, 16.3, 15.2, 20.1])
    fit = fitted({"t": t, "y": y}, "y = a*(1 - exp(-k*t))")
    critical = stats.t.ppf(0.975, 4)
    end = fit.best_theta[0] + critical * fit.uncertainty.std_errors[0]
    rest = optimize.least_squares(lambda k: end * (1 - np.exp(-k * t)) - y, [0.3])
    height = np.sqrt((2 * rest.cost - fit.least_rss) / (fit.least_rss / 4))
    assert heights_at_ends(fit)["a"] == pytest.approx(height / critical, rel=1e-4)


def test_groups_get_the_notes_that_they_would_get_alone():
    tables = [doses_up_to(12, noise=4, seed=seed).assign(g=f"g{seed:02}") for seed in range(24)]
    together = result(pd.concat(tables, ignore_index=True), by="g")
    codes = [[note.code for note in group.summary.notes] for group in together.groups]
    assert codes == [[note.code for note in result(table).notes] for table in tables]
    assert 2 < sum(map(bool, codes)) < 22


def test_a_shared_fit_names_the_group_whose_midpoint_is_outside():
    weak = doses_up_to(300, seed=1).assign(g="weak", y=lambda t: 100 / (1 + 900 / t.dose))
    table = pd.concat([doses_up_to(300).assign(g="strong"), weak], ignore_index=True)
    found = result(table, by="g", shared=("top", "bottom", "hill_slope"))
    assert doubt_in(found).message.startswith("ec50[weak] lies above")


def test_the_worst_note_comes_first(notes):
    table = doses_up_to(300)
    table.loc[3, "y"] = np.nan
    table.loc[12, "y"] += 60
    assert list(notes(regstudio.fit(table, "y = dose_response(dose)")))[-1] == "rows-dropped"


def test_the_manual_has_every_doubt():
    pages = "".join(page.read_text("utf-8") for page in Path(__file__).parents[2].glob("docs/*.md"))
    assert [code for code in DOUBTS if f"`{code}`" not in pages] == []


def test_a_doubt_about_a_column_reaches_only_the_fits_that_use_it(tmp_path, study, notes):
    study.loc[7, "z"] = -9999
    study.to_csv(path := tmp_path / "log.csv", index=False)
    assert "number-or-missing" in notes(regstudio.fit(path, "y ~ x + z"))
    assert "number-or-missing" not in notes(regstudio.fit(path, "y ~ x"))
