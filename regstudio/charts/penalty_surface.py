"""A penalty on the loss surface: its circle or diamond, and the contour that touches it."""

import numpy as np

from regstudio.charts.chart import Axis, Band, Box, LabelSet, Layer, Line, limits_of
from regstudio.charts.contours import contour_lines
from regstudio.charts.loss_contours import Heights, axes_over, layers_of, losses_over
from regstudio.charts.options import OFF, ON, Option
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.studies.shrinkage import PenaltyRegion
from regstudio.studies.surface import Surface

SHAPE_COLOR = 2


def penalty_option(fit: Fit) -> Option:
    """Offer to shade the penalized loss. That is the one that a descent walks down."""
    return Option(
        "penalized", "Shade the loss with its penalty", ON if fit.model.is_watched else OFF
    )


def region_axes(surface: Surface, region: PenaltyRegion) -> list[Axis]:
    """Return axes that hold the region, the minimum without the penalty, and a watched run."""
    unshrunken = region.unshrunken[:, None]
    places = [region.outline, unshrunken, -0.4 * unshrunken]
    if surface.fit.model.is_watched:
        path = surface.fit.path
        places.append(surface.place_of(path if surface.fit.converged else path[:1]))
    limits = [limits_of(along, margin=0.15) for along in np.hstack(places)]
    return axes_over(surface, np.array(limits))


def region_layers(
    surface: Surface,
    region: PenaltyRegion,
    with_penalty: bool,
    box: Box,
    count: int,
    progress: Progress,
) -> tuple[Layer, ...]:
    """Return the loss's contours, with the region and the one contour that touches it."""
    x, y, losses = losses_over(surface, box, count, progress)
    plain = losses - region.charge(x[None, :], y[:, None])
    below = layers_of(surface, Heights.of(x, y, losses if with_penalty else plain), box)
    across, up = region.outline
    upper = slice(len(across) // 2, None, -1)
    axes = np.array([[*box[0], np.nan, 0, 0], [0, 0, np.nan, *box[1]]])
    above = (
        Line(axes[0], axes[1], "text", opacity=0.25),
        Band(across[upper], -up[upper], up[upper], SHAPE_COLOR, opacity=0.25),
        Line(across, up, SHAPE_COLOR, width=2),
        contour_lines(x, y, plain, [region.touching_loss], width=1.8),
    )
    return tuple(sorted([*below, *above], key=lambda layer: isinstance(layer, LabelSet)))
