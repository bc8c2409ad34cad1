"""What the window draws agrees with the numbers behind it."""

import numpy as np
import pandas as pd

from regstudio.gui.plots.axis import ChartAxis


def test_the_axes_follow_a_plot_that_a_new_caption_makes_smaller(user):
    x = np.random.default_rng(0).normal(size=(2, 4500))
    user.open(pd.DataFrame({"x": x[0], "y": x[0] + x[1]}))
    pane = user.panes[2]
    user.bot.waitUntil(lambda: pane.rasterizer.raster is not None)
    user.wait()
    # A redraw that is set off by the resizing itself finds the caption due, and shows it.
    pane.footer.hide()
    pane.layout().activate()
    user.wait()
    plot = pane.view.picture.parentItem().geometry()
    axes = {one.orientation: one for one in pane.view.items() if isinstance(one, ChartAxis)}
    assert pane.footer.isVisible()
    assert axes["left"].geometry().bottom() == axes["bottom"].geometry().top() == plot.bottom()
    assert axes["bottom"].geometry().bottom() <= pane.view.height()
