"""Every library curve, by the name that is typed."""

from regstudio.models.curves.curve import Curve

CURVES: dict[str, Curve] = {}
