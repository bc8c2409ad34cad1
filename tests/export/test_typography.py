"""Numbers and powers as the screen shows them."""

import numpy as np
import pytest

from regstudio.data.frames import from_frame
from regstudio.export.equation_text import equations, equations_at
from regstudio.export.phrasing import estimate_text
from regstudio.export.statistic_text import statistic_text
from regstudio.feedback.typography import printed, printed_as_html, printed_name
from regstudio.fitting.analysis import analyze
from regstudio.fitting.inference.estimates import Estimate
from regstudio.fitting.request.spec import FitSpec


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1.24e−17 ± 3.0e−18", "(1.24 ± 0.30)×10⁻¹⁷"),
        ("−6.70e−17 to 4.9e−16", "(−0.670 to 4.9)×10⁻¹⁶"),
        ("−1.645770e8", "−164,577,000"),
        ("2.5e9 to 1e+21.", "2.5×10⁹ to 1×10²¹."),
        ("a rate of 5e-05", "a rate of 5×10⁻⁵"),
        ("2·x^2 + x^10 + x^(−1)", "2·x² + x¹⁰ + x⁻¹"),
        ("x^2.5 + x^25e", "x^2.5 + x^25e"),
        ('k[1e5] + x1e5 + "1e999"', 'k[1e5] + x1e5 + "1e999"'),
    ],
)
def test_numbers_and_powers_are_printed(text, shown):
    assert printed(text) == shown


def test_a_name_keeps_its_letters_and_text_stays_text():
    assert printed_name("2e3") == "2e3"
    assert (
        printed_as_html("<b> = x^0.86·z^(−0.5)") == "&lt;b&gt; = x<sup>0.86</sup>·z<sup>−0.5</sup>"
    )


def test_rounding_error_is_shown_as_zero_but_a_small_or_uncertain_value_is_not():
    assert estimate_text(Estimate("a", 1.24e-17, 0.05)) == "0 ± 0.050"
    assert estimate_text(Estimate("a", 1.24e-17, 1e-18)) == "1.24e−17 ± 1.0e−18"
    assert estimate_text(Estimate("a", 25.0, 1e14)).startswith("25 ±")
    assert statistic_text("r_squared", -2.2e-16) == "0"


@pytest.mark.parametrize("noise", [0, 1])
def test_the_intercept_of_centered_data_is_zero(noise):
    x, error = np.random.default_rng(1).normal(size=(2, 30))
    x -= x.mean()
    y = x / 3 + noise * (error - error.mean())
    result = analyze(from_frame({"x": x, "y": y}), FitSpec("y ~ x"))
    assert equations(result)[0].startswith("y = 0 + 0.")


def test_a_slope_beside_a_vast_intercept_is_not_rounding_error():
    x = np.arange(6.0)
    result = analyze(from_frame({"x": x, "y": 2.0**51 + x}), FitSpec("y ~ x"))
    assert equations(result)[0].endswith(" + 1·x")


def test_an_equation_far_from_the_fit_has_few_digits(line):
    fit = analyze(from_frame(line), FitSpec("y ~ x")).fit
    (equation,) = equations_at(fit, np.array([1.52098992e24, -1.645770123e8]))
    assert printed(equation) == "y = 1.521×10²⁴ − 164,580,000·x"
