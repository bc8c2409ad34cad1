"""Each shortcut for many rows, against exact arithmetic, a peer or the path that it replaces."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.metrics import roc_auc_score

import regstudio
from regstudio.compute import passes
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.diagnosis import sample
from regstudio.fitting.linear import quick
from regstudio.fitting.objective import sums
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.solving import pilot, separation
from regstudio.models.families import roc

PEAK = "y = a*exp(-(x - m)^2/(2*s^2)) + b"
REQUESTS = [
    ("y ~ x + z + g", {"weights": "w", "covariance": "hc3"}),
    ("gappy ~ poly(x, 3)*g + x:z", {"where": "z > -1"}),
    ("y ~ x + z", {"bounds": {"z": (1, None)}}),
    (PEAK, {"start": {"a": 4, "m": 4.5, "s": 1, "b": 0}, "sigma": "w"}),
    (PEAK, {"fix": {"b": 1}, "method": "mle", "covariance": "hc3"}),
    ("y = a + b*abs(x - m)", {"start": {"a": 4, "b": -1, "m": 4}}),
    ("y = a*b + c*x", {"start": {"a": 1, "b": 2, "c": 0}}),
    ("event ~ x + z + g", {"family": "binomial", "weights": "w", "covariance": "hc3"}),
    ("event ~ x + I(2*x) + I(z + 1e5)", {"family": "binomial", "link": "probit"}),
    ("event ~ x", {"family": "binomial", "loss": "mse"}),
    ("count ~ x + g", {"family": "poisson"}),
    ("heavy ~ x", {"family": "student-t"}),
    ("life ~ weibull()", {"weights": "w"}),
    ("life = a*exp(b*x)", {"by": "g", "shared": ["b"]}),
]


def frame_of(rows, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.uniform(0, 10, rows), random.normal(size=rows)
    y = 1 + 5 * np.exp(-((x - 5) ** 2)) + random.normal(0, 0.5, rows)
    columns = {
        "g": random.choice(["a", "b", "c"], rows),
        "w": random.uniform(0.5, 2, rows),
        "gappy": np.where(random.random(rows) < 0.01, np.nan, y),
        "event": (random.random(rows) < special.expit(x / 2 - 2 + z)) * 1.0,
        "count": random.poisson(np.exp(x / 5)),
        "heavy": x + random.standard_t(3, rows),
        "life": 3 * random.weibull(1.7, rows),
    }
    return pd.DataFrame({"x": x, "z": z, "y": y, **columns})


def assert_same(one, other, path=""):
    if isinstance(one, dict):
        assert one.keys() == other.keys()
        for key in one.keys() - {"steps"}:
            assert_same(one[key], other[key], f"{path}.{key}")
    elif isinstance(one, list):
        for pair in zip(one, other, strict=True):
            assert_same(*pair, path)
    else:
        assert one == (pytest.approx(other, 1e-6, 1e-11) if isinstance(one, float) else other), path


@pytest.mark.parametrize(("model", "options"), REQUESTS)
def test_the_whole_result_is_that_of_the_careful_path_in_one_block(model, options, monkeypatch):
    frame = frame_of(5 * 2048 + 1)
    with monkeypatch.context() as patch:
        patch.setattr(passes, "BLOCK_VALUES", 1)
        patch.setattr(pilot, "MIN_ROWS", 1024)
        fast = regstudio.fit(frame, model, **options).to_dict()
    monkeypatch.setattr(passes, "BLOCK_VALUES", 10**9)
    monkeypatch.setattr(quick, "QUICK_CONDITION", 0)
    monkeypatch.setattr(sums, "PLAIN_CONDITION", 0)
    monkeypatch.setattr(separation, "NEWTON_STEPS", 0)
    assert fast["status"] == "converged"
    assert_same(fast, regstudio.fit(frame, model, **options).to_dict())


@pytest.mark.parametrize(
    ("gap", "noise", "path"),
    [
        (70_000, 10**6, "one round"),
        (58_000, 10**6, "two rounds"),
        (2500, 10**6, "two rounds"),
        (2200, 10**6, "precise"),
        (10**6, 10_000, "one round"),
        (10**6, 3000, "precise"),
    ],
)
def test_twelve_digits_on_each_side_of_a_switch(gap, noise, path, fitted):
    """Whole numbers, so that the normal equations are exact."""
    random, count = np.random.default_rng(0), 9000
    x = 10**9 + random.normal(0, 10**6, count).astype(int)
    z = x + random.normal(0, gap, count).astype(int)
    y = x + z + random.normal(0, noise, count).astype(int)
    w = random.integers(1, 4, count)
    fit = fitted({"x": x, "z": z, "y": y, "w": w}, "y ~ x + z", weights="w")
    basis = fit.closed_form.basis
    rounds = "one round" if np.array_equal(basis.polish, np.eye(3)) else "two rounds"
    assert (rounds if isinstance(basis, quick.QuickBasis) else "precise") == path
    joined = np.array([np.ones(count, int), x, z, y]).astype(object)
    with mpmath.workdps(80):
        gram = mpmath.matrix((joined * w.astype(object) @ joined.T).tolist())
        inverse = gram[:3, :3] ** -1
        estimates = inverse * gram[:3, 3]
        variance = (gram[3, 3] - (gram[3, :3] * estimates)[0]) / (count - 3)
        errors = [float(mpmath.sqrt(variance * inverse[n, n])) for n in range(3)]
    assert_allclose(fit.uncertainty.std_errors, errors, rtol=1e-12)
    assert_allclose(fit.path[-1, 1:], [*map(float, estimates)][1:], rtol=1e-12)
    assert fit.path[-1, 0] == pytest.approx(float(estimates[0]), abs=1e-10 * errors[0])


@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_units_and_weights_whose_products_leave_the_range(unit, fitted):
    frame = frame_of(9000)
    usual = fitted(frame, "heavy ~ x", sigma="w")
    other = fitted(frame.assign(x=frame.x * unit, w=frame.w / unit), "heavy ~ x", sigma="w")
    assert_allclose(other.path[-1] * [1, unit], usual.path[-1], rtol=1e-11)


@pytest.mark.parametrize("shift", [0, 400, 600, 1e6])
def test_a_logistic_fit_keeps_its_digits_on_each_side_of_the_switch(shift, field):
    frame = frame_of(40_000)
    frame["z"] = (frame.z * 1024).round() / 1024  # so that the shift is exact
    oracle = sm.Logit(frame.event, sm.add_constant(frame[["x", "z"]])).fit(disp=0, tol=1e-14)
    result = regstudio.fit(frame.assign(z=frame.z + shift), "event ~ x + z", family="binomial")
    assert_allclose(field(result, "estimate")[1:], oracle.params[1:], rtol=1e-9)
    assert_allclose(field(result, "std_error")[1:], oracle.bse[1:], rtol=1e-9)
    assert result.to_dict()["statistics"]["log_likelihood"] == pytest.approx(oracle.llf, rel=1e-11)


def test_a_leap_keeps_the_start_and_ends_at_the_minimum_of_every_row(fitted):
    frame, start = frame_of(40_000), {"a": 3, "m": 4.2, "s": 1.5, "b": 0}
    leaping, watched = (fitted(frame, PEAK, start=start, method=m) for m in ("auto", "lm"))
    assert leaping.path[0].tolist() == list(start.values())
    assert leaping.loss.distance(leaping.trace.points[1]) < 20
    assert watched.loss.distance(watched.trace.points[1]) > 20
    assert_allclose(leaping.path[-1], watched.path[-1], rtol=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_no_leap_is_made_to_what_a_few_rows_take_for_a_faint_peak(seed, fitted):
    frame = frame_of(40_000, seed)
    frame["y"] = 1 + 0.15 * np.exp(-((frame.x - 5) ** 2) * 8) + frame.z
    fit = fitted(frame, PEAK, start={"a": 0.2, "m": 5, "s": 0.3, "b": 0})
    assert pilot.piloted(fit.objective) is None
    assert fit.converged and fit.path[-1, 1] == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("separated", [False, True])
def test_a_level_too_rare_for_any_subsample(separated, notes, field):
    frame = frame_of(100_000)[["x", "event"]].assign(rare=0.0)
    frame.loc[[1, 2, 70_001], ["rare", "event"]] = [[1, 1], [1, 1], [1, float(separated)]]
    result = regstudio.fit(frame, "event ~ x + rare", family="binomial", max_steps=12)
    if separated:
        assert "rare predicts event without error in rows 2, 3 and" in notes(result)["separation"]
    else:
        oracle = sm.Logit(frame.event, sm.add_constant(frame[["x", "rare"]])).fit(disp=0)
        assert_allclose(field(result, "estimate"), oracle.params, rtol=1e-8)


@pytest.mark.parametrize("seed", range(40))
def test_overlap_is_never_proved_of_classes_that_the_program_separates(seed, monkeypatch, notes):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(-2, 3, (14, 3)), columns=["a", "b", "c"])
    frame["y"] = np.append([0, 1], frame.a[2:] + random.normal(size=12) > 0)
    options = {"family": "binomial" if seed % 2 else "poisson", "max_steps": 1}
    quickly = notes(regstudio.fit(frame, "y ~ a + b + c", **options))
    monkeypatch.setattr(separation, "NEWTON_STEPS", 0)
    assert quickly == notes(regstudio.fit(frame, "y ~ a + b + c", **options))


@pytest.mark.parametrize(
    "flaw", [None, "curvature", "uneven-spread", "influential-row", "outlier", "serial-correlation"]
)
def test_a_sample_of_the_rows_hides_no_note(flaw, fitted, notes, monkeypatch):
    frame = frame_of(40_000).assign(flag=lambda rows: (rows.g == "a") * 1.0)
    noise = np.random.default_rng(1).normal(size=len(frame))
    if flaw == "serial-correlation":
        noise[1:] += 0.3 * noise[:-1]
    bend, spread = 0.025 * (flaw == "curvature"), 0.08 * (flaw == "uneven-spread")
    frame["y"] = frame.x + bend * frame.x**2 + noise * np.exp(spread * frame.x)
    if flaw == "influential-row":
        frame.loc[39_998, ["z", "y"]] = 14, -25
    if flaw == "outlier":
        frame.loc[39_998, ["x", "z", "y"]] = frame.x.mean(), frame.z.mean(), 70
    fit = fitted(frame, model := "y ~ x + z + flag")
    assert fit.leverages.max() <= fit.linearization.max_leverage
    assert list(notes(regstudio.fit(frame, model))) == [flaw] * bool(flaw)
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 10**9)
    assert list(notes(regstudio.fit(frame, model))) == [flaw] * bool(flaw)


@pytest.mark.parametrize("options", [{}, {"weights": "1 + x"}, {"fix": {"c": 2}}])
@pytest.mark.parametrize("bend", [0, 0.2])
def test_a_large_curve_gets_a_note_only_if_it_bends(options, bend):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 40_000)
    noise = random.normal(0, 0.3, len(x)) / np.sqrt(1 + x * ("weights" in options))
    frame = pd.DataFrame({"x": x, "y": 9 * np.exp(-0.4 * x) + 2 + bend * (x - 5) ** 2 / 2 + noise})
    options = {"start": {"a": 9, "k": 0.4}, **options}
    result = analyze(from_frame(frame), FitSpec("y = a*exp(-k*x) + c", **options))
    assert result.fit.leverages.max() <= result.fit.linearization.max_leverage < 0.01
    assert result.is_doubtful == bool(bend)


@pytest.mark.parametrize("digits", [0, 1, 15])
def test_the_area_under_the_curve_in_blocks(digits, monkeypatch):
    monkeypatch.setattr(passes, "BLOCK_VALUES", 1)
    frame = frame_of(6001).sort_values("event")
    y, scores = frame.event.to_numpy(), frame.z.round(digits).to_numpy()
    wins = stats.mannwhitneyu(scores[y == 1], scores[y == 0]).statistic
    even = roc.area_under_roc(y, scores, np.broadcast_to(1.0, len(y)))
    assert even == pytest.approx(wins / y.sum() / (1 - y).sum(), rel=1e-14)
    area = roc_auc_score(y, scores, sample_weight=frame.w)
    assert roc.area_under_roc(y, scores, frame.w.to_numpy()) == pytest.approx(area, rel=1e-12)


class Impatient(Progress):
    def __init__(self, patience):
        super().__init__()
        self.patience, self.reports = patience, 0

    def report(self, label, fraction=None):
        self.reports += 1
        self.cancelled = self.reports > self.patience
        super().report(label, fraction)


@pytest.mark.parametrize("method", ["auto", "newton"])
@pytest.mark.parametrize("index", [3, 7, 12])
def test_a_cancel_at_any_point_raises_or_gives_the_watched_steps(index, method, monkeypatch):
    monkeypatch.setattr(passes, "BLOCK_VALUES", 1)
    frame, (model, options) = frame_of(9000), REQUESTS[index]
    spec, whole, ends = FitSpec(model, method, **options), Impatient(np.inf), set()
    analyze(from_frame(frame), spec, progress=whole)
    for patience in np.linspace(0, whole.reports - 1, 12):
        try:
            ends.add(analyze(from_frame(frame), spec, progress=Impatient(patience)).status)
        except CancelledError:
            ends.add("raised")
    assert ends | {"cancelled"} == {"raised", "cancelled"}
    assert "cancelled" in ends or not spec.estimator.is_watched
