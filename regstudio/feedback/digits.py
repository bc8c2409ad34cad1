"""Numbers for reading, with as many digits as their uncertainty supports."""

import math

UNDEFINED = "—"
MOST_DIGITS = 15
SMALLEST_P_VALUE = 1e-4


def significant(value: float, digits: int = 4) -> str:
    """Whole numbers of up to seven places are written out, with all their digits."""
    if math.isnan(value):
        return UNDEFINED
    if math.isinf(value) or value == 0:
        return f"{value + 0.0:g}".replace("inf", "∞").replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -5 < int(exponent) < max(7, digits):
        return f"{value:.{max(0, digits - 1 - int(exponent))}f}".replace("-", "−")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def short(value: float, digits: int = 6) -> str:
    """Without trailing zeros."""
    mantissa, mark, exponent = significant(value, digits).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + mark + exponent


def following(value: float, error: float, at_least: int = 2) -> str:
    """Down to the second digit of `error`."""
    if not (math.isfinite(value) and value and math.isfinite(error) and error > 0):
        return short(value)
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    if digits > MOST_DIGITS:
        return short(value, MOST_DIGITS)
    return significant(value, max(digits, at_least))


def rounded(value: float, error: float) -> float:
    """The number that `following` shows."""
    return float(following(value, error).replace("−", "-"))


def p_value_text(p_value: float) -> str:
    return f"< {SMALLEST_P_VALUE:g}" if p_value < SMALLEST_P_VALUE else significant(p_value, 2)


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def rounded_down(value: float, digits: int) -> float:
    unit = 10.0 ** (math.floor(math.log10(value) + 1e-9) - digits + 1)
    return float(f"{math.floor(value / unit + 1e-6) * unit:.{digits}g}")
