"""What any desktop program is expected to do."""

import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt, QUrl
from PySide6.QtGui import QHoverEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from regstudio.charts.chart import DensityImage, Points
from regstudio.gui.manual.browser import Manual
from regstudio.gui.manual.mark import HelpMark
from regstudio.gui.menus.actions import ACTIONS, MENUS
from regstudio.gui.widgets.tab_order import stops_in


def test_the_first_screen_loads_nothing_numerical():
    code = "import sys, regstudio.__main__, regstudio.gui.startup.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "pandas", "pyqtgraph", "matplotlib", "qtawesome"} & {*loaded}


def test_the_layout_is_remembered_and_can_be_reset(launch, study):
    user = launch()
    user.open(study)
    usual = user.model.width()
    user.window.resizeDocks([user.model.parent()], [usual + 70], Qt.Orientation.Horizontal)
    user.wait()
    assert user.model.width() == usual + 70
    user.menu("View", "Panels", "Data")
    user.keys("Ctrl+Q")
    user = launch()
    user.press("data.csv")
    assert (user.model.width(), user.table.isVisible()) == (usual + 70, False)
    user.menu("View", "Reset Layout")
    assert (user.model.width(), user.table.isVisible()) == (usual, True)
    user.keys("F11")
    assert user.window.isFullScreen() and not user.model.isVisible()


@pytest.mark.parametrize("model", ["y ~ x + g", "y = a*x^b", "z ~ gamma()"])
def test_every_control_has_a_name(user, study, model):
    user.open(study)
    user.type(user.model.model, model)
    for fold in (user.model.parameters, user.model.rows_fold, user.model.inference_fold):
        fold.header.setChecked(True)
    for place, key in enumerate(("plots", "compare", "split" if "g" in model else "plots")):
        user.result.tabs.setCurrentIndex(place)
        user.bench.menus.actions[key].trigger()
        user.wait()
        stops = stops_in(user.window)
        assert not [
            one
            for one in stops
            if not (one.accessibleName() or (isinstance(one, QAbstractButton) and one.text()))
        ]


def test_tab_goes_in_reading_order(user, study):
    user.open(study)
    user.result.tabs.setCurrentIndex(2)
    user.press("X from Y")
    user.keys("Tab")
    assert QApplication.focusWidget() is user.result.predict.fields["y"]


def test_no_two_actions_share_a_key(user):
    keys = Counter(key for one in ACTIONS.values() for key in one.shortcut.split("; ") if key)
    assert max(keys.values()) == 1
    for title in MENUS:
        texts = [action.text() for action in user.window.menus[title].actions()]
        letters = [letter.lower() for text in texts for letter in re.findall("&(.)", text)]
        assert len(letters) == len({*letters}), texts


def test_the_manual_opens_searches_and_links(user):
    user.keys("F1")
    manual = user.window.findChild(Manual)
    assert manual.text.toPlainText().startswith("The window")
    assert manual.height() < 0.7 * manual.screen().size().height()  # the work stays in view
    assert manual.text.isVisible() and not manual.contents.isVisible()
    user.press("Contents", manual)
    assert manual.contents.isVisible()
    manual.contents.activated.emit(manual.contents.currentIndex())
    assert manual.text.isVisible() and not manual.contents.isVisible()
    manual.text.anchorClicked.emit(QUrl("exports.md#projects"))
    assert (
        manual.text.toPlainText().startswith("Exports") and manual.text.verticalScrollBar().value()
    )
    user.type(manual.search, "Satterthwaite", enter=False)
    assert {hit.entry.page for hit in manual.found.hits} == {"comparing"}
    user.type(manual.search, "Satterthwaite")
    assert manual.text.page == "comparing"
    assert {one.cursor.selectedText() for one in manual.text.extraSelections()} == {"Satterthwaite"}
    user.press("Back", manual)
    assert manual.text.page == "exports" and manual.text.verticalScrollBar().value()
    user.type(manual.search, "xylophone")
    assert "Nothing was found" in user.sees(manual)
    manual.show_topic("tour")
    user.bot.keyClick(manual.search, Qt.Key.Key_PageDown)
    assert manual.text.verticalScrollBar().value()
    widths = re.findall(r'<img [^>]*width="(\d+)', manual.text.toHtml())
    assert widths and max(map(int, widths)) < manual.text.viewport().width()

    user.open("x,y\n1,2\n2,4.1\n3,5.9\n4,8.2\n5,\n")
    estimates = user.result.estimates
    for part, title in (
        (estimates.figures["r_squared"].parent(), "R² (r_squared)"),
        (estimates.notes.findChild(QLabel).parent(), "Rows were left out (rows-dropped)"),
        (estimates.parameters.header.viewport(), "Parameter (name)"),
    ):
        mark = part.findChild(HelpMark)
        assert not mark.isVisible()
        point = QPointF(5, 5)
        QApplication.sendEvent(part, QHoverEvent(QEvent.Type.HoverMove, point, point, point))
        user.press("Explain this", part)
        assert [one.cursor.selectedText() for one in manual.text.extraSelections()] == [title]

    manual.close()
    user.keys("F1")
    assert manual.isVisible() and manual.text.page == "results"
    manual.close()
    user.keys("Shift+F1")
    listed = [hit.entry.keys[-1] for hit in manual.found.hits]
    assert listed[:3] == ["the-verdict", "mse", "r_squared"]
    assert listed[-4:] == ["rows-dropped", "name", "estimate", "p_value"]
    assert manual.focusWidget() is manual.found


def test_a_long_table_is_edited_in_the_background_and_drawn_whole(user, monkeypatch):
    monkeypatch.setattr("regstudio.gui.state.document.MAX_CELLS_AT_ONCE", 1000)
    random = np.random.default_rng(0)
    user.open(pd.DataFrame({"x": random.uniform(size=9000), "y": random.normal(size=9000)}))
    view = user.panes[0].view
    user.bot.waitUntil(lambda: any(isinstance(one, DensityImage) for one in view.chart.layers))
    user.bench.data_panel.sort(descending=True)
    user.bench.document.toggle_exclusion(np.array([0]))
    assert "still being changed" in user.sees(user.window)
    user.wait()
    assert (
        np.diff(user.dataset.table.columns[0].values) <= 0
    ).all() and not user.dataset.excluded.any()
    view.picture.parentItem().setXRange(0.4, 0.5, padding=0)
    user.bot.waitUntil(lambda: "rows in view" in view.chart.remarks)
    (low, high), x = view.window_shown[0], user.dataset.table.columns[0].values
    points = next(one for one in view.chart.layers if isinstance(one, Points))
    np.testing.assert_array_equal(points.rows, np.flatnonzero((low <= x) & (x < high)))
