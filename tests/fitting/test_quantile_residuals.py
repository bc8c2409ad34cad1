"""Censored fits and fits of lifetimes get the notes that least squares gets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.diagnosis.quantile_residuals import drawn_between
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.families.gaussian import GAUSSIAN

X = np.linspace(0, 2, 120)
NOISE = np.random.default_rng(1).normal(0, 0.3, 120)
FAULTS = {
    None: NOISE,
    "curvature": NOISE + (X - 1) ** 2,
    "uneven-spread": NOISE * np.exp(X - 1),
    "outlier": NOISE - 3 * (np.arange(120) == 60),
}


def notes_of(table, model, **options):
    notes = analyze(from_frame(table), FitSpec(model, **options)).notes
    return {note.code: note for note in notes if note.code != "percentiles-at"}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("left", ["t", "Surv(t, seen)"])
def test_each_fault_gets_its_note(left, fault):
    life = np.exp(1 + X + FAULTS[fault])
    end = np.where(np.arange(120) % 3 == 1, np.exp(1 + X), np.inf) if left != "t" else np.inf
    table = {"x": X, "t": np.minimum(life, end), "seen": life < end}
    assert list(notes_of(table, f"{left} ~ x", family="lognormal")) == ([fault] if fault else [])


def test_a_limit_is_an_outlier_only_if_the_fit_lies_far_past_it():
    y = 3 * X + NOISE
    table = pd.DataFrame({"x": X, "y": [value if value > 2 else "<2" for value in y]})
    assert not notes_of(table, "y ~ x", censored=True)
    table.loc[90, "y"] = "<2"
    assert notes_of(table, "y ~ x", censored=True)["outlier"].remedy.exclude == (90,)


def test_groups_of_lifetimes_get_the_same_note():
    table = {
        "x": np.tile(X, 12),
        "g": np.repeat(np.arange(12), 120),
        "t": np.exp(1 + np.tile(X, 12) + np.concatenate([*[NOISE] * 11, FAULTS["outlier"]])),
    }
    notes = notes_of(table, "t ~ x", family="lognormal", by="g")
    assert notes["outlier"].remedy.exclude == (11 * 120 + 60,)


def test_the_draws_are_a_normal_sample_in_any_order_of_the_rows():
    random = np.random.default_rng(2)
    mean = random.uniform(-2, 2, 2000)
    y = random.normal(mean)
    low = np.where(y < 0, -np.inf, y)
    high = np.maximum(y, 0)

    def drawn(rows):
        scores = {"mean": mean[rows], "sigma": np.array(1.0)}
        return drawn_between(GAUSSIAN, low[rows], high[rows], scores, np.ones(2000))

    residuals = drawn(slice(None))
    assert stats.kstest(residuals, "norm").statistic < 0.03
    assert residuals[y > 0] == pytest.approx((y - mean)[y > 0])
    assert drawn(slice(None, None, -1))[::-1] == pytest.approx(residuals)


def test_few_events_among_many_rows_put_the_intervals_in_doubt():
    life = np.exp(NOISE)
    end = np.sort(life)[8]
    table = {"t": np.minimum(life, end), "seen": life < end}
    note = notes_of(table, "Surv(t, seen) ~ weibull()")["small-sample"]
    assert "112 of them censored" in note.message
    assert note.remedy.options == {"intervals": "profile"}
