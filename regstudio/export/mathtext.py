"""Names and numbers in the LaTeX that matplotlib's mathtext can set."""

import math

from regstudio.compute.arrays import Floats
from regstudio.expressions.latex import latex_of
from regstudio.expressions.tree import Name

MAX_ENTRIES = 5


def name_latex(name: str) -> str:
    """Write any text upright, with the characters that LaTeX would act on escaped."""
    # In mathematics a hyphen would be set as a minus, with room around it.
    return latex_of(Name(name)).replace("-", "{-}")


def number_latex(value: float, digits: int = 4) -> str:
    """Write a number to some significant digits, and one that is not finite as a question mark."""
    if not math.isfinite(value):
        return "?"
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".partition("e")
    # The braces make a minus a sign, which is set closer than a subtraction.
    mantissa = mantissa.replace("-", "{-}")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def vector_latex(values: Floats, digits: int = 4) -> str:
    """Write numbers in parentheses. Of many, only the first are written."""
    entries = [number_latex(value, digits) for value in values[:MAX_ENTRIES].tolist()]
    if len(values) > MAX_ENTRIES:
        entries[-1] = r"\ldots"
    return "(" + r",\ ".join(entries) + ")"
