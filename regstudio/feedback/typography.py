"""Numbers and powers as they are printed, for the screen. Exports keep what programs can read."""

import re
from decimal import Decimal
from html import escape

_SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻", "+")
_SCIENTIFIC = re.compile(r"""(?<![\w.`"'\[])(\d(?:\.\d+)?)e([-−+]?)0*(\d{1,3})(?![\w\]]|\.\d)""")
_WHOLE_POWER = re.compile(r"\^(?:(\d+)(?![\w×]|\.\d)|\(([-−]\d+)\))")
_OTHER_POWER = re.compile(r"\^(?:([-−]?\w[\w.×⁻]*+)(?!\()|\(([^()^]*)\))")
LONGEST_WRITTEN_OUT = 12
"""The most digits of a large number that is written out, and not as a power of ten."""
MANY_DIGITS = 5
"""The fewest significant digits for which writing a large number out is the easier to read."""


def printed(text: str) -> str:
    """Rewrite a text's numbers and whole powers: 1.2e−5 as 1.2×10⁻⁵, and x^2 as x²."""
    return _SCIENTIFIC.sub(_printed_number, printed_name(text))


def printed_name(name: str) -> str:
    """Rewrite only the whole powers, since 2e3 in a name may be a well and not a number."""
    return _WHOLE_POWER.sub(lambda power: (power[1] or power[2]).translate(_SUPERSCRIPTS), name)


def printed_as_html(text: str) -> str:
    """Return `printed` text as HTML, in which powers such as x^0.86 are raised too."""
    markup = escape(printed(text), quote=False).replace("\n", "<br>")
    return _OTHER_POWER.sub(lambda power: f"<sup>{power[1] or power[2]}</sup>", markup)


def _printed_number(number: re.Match[str]) -> str:
    mantissa, sign, exponent = number.groups()
    digits = len(mantissa.replace(".", ""))
    is_large = sign in ("", "+")
    if is_large and digits >= MANY_DIGITS and digits - 1 <= int(exponent) < LONGEST_WRITTEN_OUT:
        return f"{Decimal(f'{mantissa}e{exponent}'):,f}"
    return f"{mantissa}×10{(sign + exponent).translate(_SUPERSCRIPTS)}"
