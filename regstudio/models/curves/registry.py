"""Every library curve, by the name that is typed."""

from regstudio.models.curves import (
    decays,
    dose_response,
    growths,
    inhibition,
    laws,
    lines,
    oscillations,
    peaks,
    saturation,
)
from regstudio.models.curves.curve import Curve

_FAMILIES = (
    lines,
    decays,
    growths,
    laws,
    saturation,
    inhibition,
    dose_response,
    peaks,
    oscillations,
)

CURVES: dict[str, Curve] = {curve.name: curve for family in _FAMILIES for curve in family.CURVES}
