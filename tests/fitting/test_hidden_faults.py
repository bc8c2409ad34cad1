"""Faults that a converged fit could hide in its residuals, twins, ratios and origin."""

import numpy as np
import pytest
from scipy import stats

import regstudio

X = np.linspace(0.2, 10, 30)
YEARS = np.arange(1990.0, 2021)


def fit(data, model, **options):
    return regstudio.fit(data, model, **options).to_dict()


def notes(result):
    return {note["code"]: note["message"] for note in result["notes"]}


def estimates(result):
    return {one["name"]: one["estimate"] for one in result["parameters"]}


@pytest.mark.parametrize("family", ["poisson", "negative-binomial", "gamma"])
def test_mistyped_rows_of_a_glm_are_named_alone_and_by_groups(family):
    clean = np.random.default_rng(0).poisson(np.exp(3 + 0.2 * X)).astype(float)
    mistyped = clean.copy()
    mistyped[[3, 15]] *= 10
    assert (
        "Rows 4 and 16 " in notes(fit({"x": X, "y": mistyped}, "y ~ x", family=family))["outlier"]
    )
    data = {"x": np.tile(X, 2), "y": np.r_[clean, mistyped], "g": np.repeat(["a", "b"], 30)}
    assert notes(fit(data, "y ~ x", family=family, by="g"))["outlier"].startswith(
        "b: Rows 34 and 46"
    )


def test_a_mistyped_row_is_found_among_many():
    random = np.random.default_rng(0)
    y = random.gamma(20, 1, 20_000)
    y[1234] *= 1000
    result = fit({"x": random.random(len(y)), "y": y}, "y ~ x", family="gamma")
    assert any(message.startswith("Row 1235 ") for message in notes(result).values())


def test_rare_events_are_no_outliers():
    y = np.zeros(60)
    y[[10, 35]] = 1
    assert not notes(fit({"x": np.arange(60.0), "y": y}, "y ~ x", family="poisson"))


@pytest.mark.parametrize(
    ("model", "options"), [("y ~ t + g", {}), ("y ~ t", {"by": "g", "shared": ["t"]})]
)
def test_interleaved_series_that_drift(model, options):
    noise = np.random.default_rng(1).normal(size=(80, 3))
    for time in range(1, 80):
        noise[time] += 0.7 * noise[time - 1]
    data = {"t": np.repeat(np.arange(80.0), 3), "g": ["a", "b", "c"] * 80, "y": noise.ravel()}
    assert "level by level" in notes(fit(data, model, **options))["serial-correlation"]


def test_a_table_sorted_by_its_response_in_blocks_has_no_drift():
    random = np.random.default_rng(0)
    y = np.sort(random.normal(size=150))
    data = {"x": random.normal(size=150), "y": np.roll(y, 50)}
    assert not notes(fit(data, "y ~ x"))


def test_a_ratio_is_doubted_where_fiellers_interval_is_unbounded():
    noise = np.random.default_rng(0).normal(size=30)
    slopes = [0.0, 0.5]
    p_values = [stats.linregress(X, slope * X + noise).pvalue for slope in slopes]
    assert p_values[0] > 0.05 > p_values[1]
    y = np.concatenate([3 + slope * X + noise for slope in slopes])
    data = {"x": np.tile(X, 2), "y": y, "g": np.repeat(["flat", "steep"], 30)}
    derive = {"root": "-Intercept/x"}
    assert notes(fit(data, "y ~ x", derive=derive, by="g"))["poorly-determined"].startswith(
        "flat: "
    )
    assert "unbounded-ratio" in notes(fit(data, "y = line(x)", where='g == "flat"'))


def test_the_profile_of_a_vertex_is_unbounded_if_the_parabola_may_be_a_line():
    x = np.linspace(0, 10, 14)
    y = 3 + 0.1 * x + np.random.default_rng(1).normal(0, 1.5, 14)
    vertex = fit({"x": x, "y": y}, "y = quadratic(x)", intervals="profile")["derived"][0]
    assert (vertex["ci_low"], vertex["ci_high"]) == (None, None)


@pytest.mark.parametrize(
    ("model", "curve", "truth"),
    [
        ("y = a*(1 - exp(-x/r))*exp(-x/d)", (1 - np.exp(-X)) * np.exp(-X / 5), {"r": 1, "d": 5}),
        (
            "y = a/(1 + exp(-k*(x - m)))/(1 + exp(j*(x - n)))",
            1 / (1 + np.exp(-3 * (X - 3))) / (1 + np.exp(1.5 * (X - 7))),
            {"k": 3, "m": 3, "j": 1.5, "n": 7},
        ),
    ],
)
def test_a_twin_with_minus_signs_is_never_taken(model, curve, truth):
    y = curve + np.random.default_rng(0).normal(0, 0.002, (4, 30))
    data = {"x": np.tile(X, 4), "y": y.ravel(), "g": np.repeat(list("wxyz"), 30)}
    together = estimates(fit(data, model, by="g"))
    for level, own in zip("wxyz", y, strict=True):
        assert {name: together[f"{name}[{level}]"] for name in truth} == pytest.approx(truth, 0.1)
        alone = estimates(fit({"x": X, "y": own}, model))
        assert {name: alone[name] for name in truth} == pytest.approx(truth, 0.1)


def test_numbered_constants_have_a_twin_if_their_swap_changes_the_height():
    y = 20 * X / (1 + X) / (1 + X / 5) + np.random.default_rng(0).normal(0, 0.01, 30)
    assert "twin" in notes(fit({"x": X, "y": y}, "y = v*x/((k1 + x)*(1 + x/k2))"))["other-minimum"]


@pytest.mark.parametrize(
    ("used", "subject"), [([44], "x44 predicts"), ([41, 47], "x41 and x47 together")]
)
def test_separating_terms_are_named_among_many(used, subject):
    x = np.random.default_rng(0).normal(size=(50, 600))
    data = {f"x{number}": column for number, column in enumerate(x)}
    data["y"] = 1.0 * (x[used].sum(axis=0) > 0)
    assert notes(fit(data, "y ~ .", family="binomial", max_steps=3))["separation"].startswith(
        subject
    )


def test_a_power_of_years_is_offered_with_a_divisor():
    y = 5 * (YEARS / 1990) ** 240
    result = fit({"x": YEARS, "y": y}, "y = a*x^b", max_steps=5)
    assert notes(result)["distant-origin"].endswith("Write y = a*(x/1990)^b.")
    assert estimates(fit({"x": YEARS, "y": y}, "y = a*(x/1990)^b")) == pytest.approx(
        {"a": 5, "b": 240}
    )


def test_starts_that_fail_at_a_far_origin_get_the_offer():
    data = {"x": YEARS, "y": np.exp(0.5 * (YEARS - 1990))}
    offer = "Write y = a*exp(b*(x - 1990))."
    assert offer in notes(fit(data, "y = a*exp(b*x)", start={"a": 1, "b": 0.1}))["distant-origin"]
    with pytest.raises(regstudio.InputError, match="x - 1990"):
        fit(data, "y = a*exp(b*x)", start={"a": 1, "b": 1})


@pytest.mark.parametrize("seed", range(4))
def test_a_maximum_on_the_edge_is_reached_from_a_far_origin(seed):
    random = np.random.default_rng(seed)
    t = random.random(40)
    data = {"x": 1990 + 30 * t, "y": 1.0 * (random.random(40) < np.exp(1.5 * (t - 1)))}
    options = {"family": "binomial", "link": "log"}
    typed = fit(data, "y = a + b*x", **options)["statistics"]["log_likelihood"]
    assert typed == pytest.approx(fit(data, "y ~ x", **options)["statistics"]["log_likelihood"])


def test_heavy_tails_excuse_outliers_but_not_a_bend_or_a_drift():
    x = np.linspace(-1, 1, 100)
    noise = np.random.default_rng(0).standard_t(3, 100)

    def codes(y):
        return set(notes(fit({"x": x, "y": y}, "y ~ x", family="student-t")))

    assert not codes(noise + 100 * (np.arange(100) // 3 == 10))
    assert "curvature" in codes(noise + 8 * x**2)
    assert "serial-correlation" in codes(np.convolve(noise, np.ones(4), "same"))
