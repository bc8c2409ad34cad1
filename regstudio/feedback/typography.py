"""Numbers and powers as they are printed, for the screen. Exports keep what programs can read."""

import re
from decimal import Decimal
from html import escape

_SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻", "+")
_SCIENTIFIC = re.compile(r"""(?<![\w.`"'\[])(\d(?:\.\d+)?)e([-−+]?)0*(\d{1,3})(?![\w\]]|\.\d)""")
_PAIR = re.compile(
    r"(?<![\w.])(−?\d(?:\.\d+)?)e(−?\d+)( ± | to )(−?\d(?:\.\d+)?)e(−?\d+)(?!\w|\.\d)"
)
"""A value with its error, or an interval, in which both numbers have a power of ten."""
_WHOLE_POWER = re.compile(r"\^(?:(\d+)(?![\w×]|\.\d)|\(([-−]\d+)\))")
_OTHER_POWER = re.compile(r"\^(?:([-−]?\w[\w.×⁻]*+)(?!\()|\(([^()^]*)\))")
LONGEST_WRITTEN_OUT = 12
"""The most digits of a large number that is written out, and not as a power of ten."""
MOST_SHIFTED = 4
"""The most places by which a number is shifted to share its neighbor's power of ten."""
MANY_DIGITS = 5
"""The fewest significant digits for which writing a large number out is the easier to read."""


def printed(text: str) -> str:
    """Rewrite a text's numbers and whole powers: 1.2e−5 as 1.2×10⁻⁵, and x^2 as x²."""
    text = _PAIR.sub(_printed_pair, printed_name(text))
    return _SCIENTIFIC.sub(_printed_number, text)


def printed_name(name: str) -> str:
    """Rewrite only the whole powers, since 2e3 in a name may be a well and not a number."""
    return _WHOLE_POWER.sub(lambda power: (power[1] or power[2]).translate(_SUPERSCRIPTS), name)


def printed_as_html(text: str) -> str:
    """Return `printed` text as HTML, in which powers such as x^0.86 are raised too."""
    markup = escape(printed(text), quote=False).replace("\n", "<br>")
    return _OTHER_POWER.sub(lambda power: f"<sup>{power[1] or power[2]}</sup>", markup)


def _printed_pair(pair: re.Match[str]) -> str:
    """Give two numbers one power of ten, as in (5.95 ± 0.47)×10⁻⁷, if they are alike in size."""
    first, power, joint, second, other_power = (part.replace("−", "-") for part in pair.groups())
    if abs(int(power) - int(other_power)) > MOST_SHIFTED:
        return pair[0]
    shared = max(int(power), int(other_power))
    shifted = (
        Decimal(mantissa).scaleb(int(own) - shared)
        for mantissa, own in ((first, power), (second, other_power))
    )
    numbers = joint.join(f"{one:f}" for one in shifted).replace("-", "−")
    return f"({numbers})×10{str(shared).translate(_SUPERSCRIPTS)}"


def _printed_number(number: re.Match[str]) -> str:
    mantissa, sign, exponent = number.groups()
    digits = len(mantissa.replace(".", ""))
    is_large = sign in ("", "+")
    if is_large and digits >= MANY_DIGITS and digits - 1 <= int(exponent) < LONGEST_WRITTEN_OUT:
        return f"{Decimal(f'{mantissa}e{exponent}'):,f}"
    return f"{mantissa}×10{(sign + exponent).translate(_SUPERSCRIPTS)}"
