import numpy as np
import pytest
from numpy.testing import assert_allclose

from regstudio.optimizers.batched import minimize_stack
from regstudio.studies.surface import OWN, STANDARDIZED, Surface

MODELS = [
    ("y ~ x", {}),
    ("y ~ x + z + g", {"weights": "w"}),
    ("y ~ x + z", {"method": "gd", "standardize": False, "summed": True, "max_steps": 5}),
    ("y ~ x + z", {"loss": "likelihood"}),
    ("y ~ x + z", {"sigma": "w", "loss": "likelihood"}),
    ("decay = a*exp(-k*x) + c", {}),
    ("hit ~ x + z", {"family": "binomial"}),
    ("hit ~ x + z", {"family": "binomial", "loss": "mse"}),
    ("n ~ x + z", {"family": "poisson"}),
    ("y ~ x + z", {"family": "student-t"}),
    ("x ~ gamma()", {}),
    ("log_likelihood = log(r) - r*x", {}),
]


def places_around(surface):
    center, errors = surface.place_of(surface.best), surface.std_errors()
    return center + errors * np.random.default_rng(0).uniform(-2, 2, (5, len(center)))


@pytest.mark.parametrize("units", [OWN, STANDARDIZED])
@pytest.mark.parametrize("refitting", [False, True])
@pytest.mark.parametrize(("model", "options"), MODELS)
def test_a_value_is_the_loss_of_the_point_behind_it(
    responses, fitted, model, options, refitting, units
):
    fit = fitted(responses, model, **options)
    surface = Surface(fit, fit.parameters.names[:2], refitting, units)
    places = places_around(surface)
    for place, value in zip(places, surface.loss(*places.T), strict=True):
        theta, _ = surface.parameters_at(*place)
        assert_allclose(surface.place_of(theta), place, rtol=1e-9, atol=1e-12)
        assert value == pytest.approx(fit.loss.value(fit.loss.point_of(theta)), rel=1e-6)


def test_held_values_are_the_mse_by_its_definition(study, fitted):
    surface = Surface(fitted(study, "y ~ x + z"), ["x", "z"], refitting=False)
    for b, c in places_around(surface):
        residuals = study.y - surface.best[0] - b * study.x - c * study.z
        assert surface.loss(np.array(b), np.array(c)) == pytest.approx(np.mean(residuals**2))


@pytest.mark.parametrize(("model", "options"), [MODELS[n] for n in (1, 3, 5, 6, 8)])
def test_reoptimized_values_are_those_of_a_fit_with_the_axes_fixed(
    responses, fitted, model, options
):
    fit = fitted(responses, model, **options)
    names = fit.parameters.names[1:3]
    surface = Surface(fit, names)
    for place in places_around(surface):
        pinned = fitted(responses, model, fix=dict(zip(names, place, strict=True)), **options)
        assert surface.loss(*map(np.array, place)) == pytest.approx(
            pinned.trace.losses[-1], rel=1e-4
        )


def test_it_is_blank_where_the_model_is_undefined_or_out_of_bounds(study, fitted):
    fit = fitted(study, "y = a*log(x - b) + c", bounds={"a": (0, 100)})
    values = Surface(fit, ["a", "b"]).loss(np.array([5.0, 5, -5]), np.array([0.0, 4, 0]))
    assert np.isnan(values).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("decay = a*exp(-k*x) + c", {"bounds": {"c": (0, None)}}),
        ("hit ~ x + z", {"family": "binomial"}),
        ("y ~ x + z", {"family": "student-t"}),
    ],
)
def test_a_grid_has_the_values_of_its_places_from_far_fewer_fits(
    responses, fitted, monkeypatch, model, options
):
    fit = fitted(responses, model, **options)
    surface = Surface(fit, fit.parameters.names[:2])
    spans = np.outer(surface.std_errors(), np.linspace(-4, 4, 45))
    x, y = surface.place_of(surface.best)[:, None] + spans
    across, up = np.random.default_rng(0).integers(45, size=(2, 60))
    alone = surface.loss(x[across], y[up])

    counts = []

    def counting(function, starts, *limits):
        counts.append(len(starts))
        return minimize_stack(function, starts, *limits)

    monkeypatch.setattr("regstudio.studies.refitting.minimize_stack", counting)
    grid = surface.loss(x[None, :], y[:, None])
    least = fit.loss.value(fit.best)
    assert_allclose(grid[up, across] - least, alone - least, rtol=5e-3, atol=1e-9)
    assert sum(counts) < grid.size / 2
