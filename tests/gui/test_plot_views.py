"""What a plot's view and footer make of the room that they have."""

from itertools import pairwise

import pytest
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QVBoxLayout, QWidget

from regstudio.charts.chart import Axis, Chart
from regstudio.gui.plots.footer import Footer
from regstudio.gui.plots.view import ChartView
from regstudio.gui.theme import Appearance

UNIT = Axis("", (0, 1))


@pytest.fixture
def shown(qtbot):
    """Show widgets, each made from the appearance, in panes of a small size in one window."""

    def show(*kinds):
        window = QWidget()
        qtbot.addWidget(window)
        appearance = Appearance(window)
        widgets = [kind(appearance) for kind in kinds]
        for widget in widgets:
            pane = QWidget(window)
            pane.setFixedSize(380, 240)
            QVBoxLayout(pane).addWidget(widget)
        window.show()
        windows.append(window)
        return widgets

    windows = []
    return show


def test_axes_to_one_scale_have_it_in_pixels(shown):
    (view,) = shown(ChartView)
    axes = (Axis("", limits, is_to_scale=True) for limits in ((0, 3), (10, 14)))
    view.show_chart(Chart(*axes, ()))
    size = view.picture.size()
    assert size.width() / 3 == pytest.approx(size.height() / 4)


def test_the_names_of_many_categories_do_not_overprint(shown, monkeypatch):
    (view,) = shown(ChartView)
    names = tuple(f"level {number}" for number in range(40))
    view.show_chart(Chart(UNIT, Axis("", (-0.6, 39.6), categories=names), ()))
    baselines = set()

    def note(painter, place, *text):
        if text[-1] in names:
            baselines.add(place.y())

    monkeypatch.setattr(QPainter, "drawText", note)
    view.grab()
    gaps = [later - earlier for earlier, later in pairwise(sorted(baselines))]
    assert len(gaps) > 5
    assert min(gaps) > 0.75 * view.fontMetrics().height()


def test_a_legend_is_shown_once_and_compactly(shown):
    first, second = shown(Footer, Footer)
    second.defer_to([first])
    legend = tuple((f"compound {number}", number) for number in range(24))
    for footer in (second, first):
        footer.describe(Chart(UNIT, UNIT, (), "a caption", legend))
    assert "compound" in first.text()
    assert "compound" not in second.text()
    assert first.heightForWidth(370) < 0.25 * 240
    assert "more" in first.text()
    assert "compound&nbsp;23" in first.toolTip()
    first.parentWidget().hide()
    assert "compound" in second.text()


def test_a_long_reading_fits_its_pane_and_keeps_its_result(shown):
    (footer,) = shown(Footer)
    chart = Chart(UNIT, UNIT, (), "a caption")
    footer.describe(chart, "θ = " + "(−1.234e5, 6.789e5) − " * 5 + "0 = (531.6, 248)")
    assert footer.sizeHint().width() <= footer.parentWidget().width()
    assert "= (531.6, 248)" in footer.text()
    footer.describe(chart)
    assert "a caption" in footer.text()


def test_a_legend_can_be_set_in_a_pane_that_has_no_width_yet(shown):
    (footer,) = shown(Footer)
    footer.parentWidget().setFixedWidth(0)
    footer.describe(Chart(UNIT, UNIT, (), legend=(("first", 0), ("second", 1))))
    assert "first" in footer.text()
