"""Numbers for reading, with as many digits as their uncertainty supports."""

import math

UNDEFINED = "—"
"""What is shown for NaN."""
MOST_DIGITS = 15
"""The most significant digits that are shown, which is about all that a float holds."""
SMALLEST_P_VALUE = 1e-4
"""The p-value below which only this bound is shown."""
NEGLIGIBLE = 1e-9
"""The share of its error or scale below which a value is only the rounding error of 0."""
NEAR_ZERO = 1e-5
"""A larger value is never taken for 0: one with a vast error is unknown, and not small."""


def significant(value: float, digits: int = 4) -> str:
    """Write a number to some significant digits.

    Whole numbers of up to seven places are written out, with all their digits.
    """
    if math.isnan(value):
        return UNDEFINED
    if math.isinf(value) or value == 0:
        # Adding 0.0 turns −0 into 0.
        return f"{value + 0.0:g}".replace("inf", "∞").replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -5 < int(exponent) < max(7, digits):
        decimals = max(0, digits - 1 - int(exponent))
        return f"{value:.{decimals}f}".replace("-", "−")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def short(value: float, digits: int = 6) -> str:
    """Write a number to some significant digits, without trailing zeros."""
    mantissa, mark, exponent = significant(value, digits).partition("e")
    if "." in mantissa:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return mantissa + mark + exponent


def without_rounding_error(value: float, scale: float) -> float:
    """Return 0 for a value such as 1.24e-17 beside a scale of 1, and any other value as it is."""
    is_zero = math.isfinite(scale) and abs(value) < min(NEGLIGIBLE * scale, NEAR_ZERO)
    return 0.0 if is_zero else value


def following(value: float, error: float, at_least: int = 2) -> str:
    """Write a number down to the second digit of its error, and to `at_least` digits."""
    if not (math.isfinite(value) and value and math.isfinite(error) and error > 0):
        return short(value)
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    if digits > MOST_DIGITS:
        return short(value, MOST_DIGITS)
    return significant(value, max(digits, at_least))


def rounded(value: float, error: float) -> float:
    """Round a number to the second digit of its error, as `following` shows it."""
    return float(following(value, error).replace("−", "-"))


def p_value_text(p_value: float) -> str:
    """Write a p-value to two digits, or as a bound if it is very small."""
    return f"< {SMALLEST_P_VALUE:g}" if p_value < SMALLEST_P_VALUE else significant(p_value, 2)


def percent(share: float) -> str:
    """Write a share as a percentage: 0.95 as 95%."""
    return f"{100 * share:.10g}%"


def rounded_down(value: float, digits: int) -> float:
    """Round a positive number down to some significant digits."""
    # The small additions keep a rounding error from taking 0.3 down to 0.2.
    unit = 10.0 ** (math.floor(math.log10(value) + 1e-9) - digits + 1)
    return float(f"{math.floor(value / unit + 1e-6) * unit:.{digits}g}")
