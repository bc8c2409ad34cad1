"""Reviewing a screen on the Groups page."""

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt

from regstudio.export.registry import FORMATS
from regstudio.feedback.progress import Progress
from regstudio.project.archive import load, save

CTRL = Qt.KeyboardModifier.ControlModifier


def test_groups_are_sorted_filtered_stepped_through_and_overruled(user):
    x = np.tile(np.arange(8.0), 12)
    slopes = np.repeat([0, *range(11, 0, -1)], 8)
    y = slopes * x + np.random.default_rng(0).normal(0, 0.3, len(x))
    user.open(pd.DataFrame({"g": np.repeat([*"abcdefghijkl"], 8), "x": x, "y": y}))
    user.bench.document.set_options("Group", model="y ~ x", by="g")
    user.wait()
    user.show_tab("Groups")
    page = user.bench.groups

    def listed():
        return "".join(line[0] for line in page.table.sheet.cells[1:])

    page.table.horizontalHeader().setSortIndicator(2, Qt.SortOrder.AscendingOrder)
    assert listed() == "alkjihgfedcb"
    exported = FORMATS["groups"].render(user.bench.results.export_source_job()(Progress()))
    assert "".join(line[0] for line in exported.splitlines()[1:]) == listed()
    user.bot.keyClick(page.thumbnails, Qt.Key.Key_Right)
    assert page.focus.title.text() == "l" and page.table.currentIndex().row() == 1

    view = page.focus.view
    view.pointer.toggled.emit(int(view.chart.layers[-1].rows[3]))
    user.wait()
    assert np.flatnonzero(user.dataset.excluded).tolist() == [91]
    assert page.focus.title.text() == "l" and view.chart.layers[-1].hollow

    groups = user.fit_result.groups
    user.pick(page.focus.verdict, "failed (overruled)")
    assert user.fit_result.groups is groups
    assert page.table.sheet.shown[2][:3] == ["l", "failed (overruled)", "—"]  # in its place
    page.filters.buttons["failed"].click()
    assert listed() == "l"

    page.filters.buttons["all"].click()
    user.bot.keyClick(page.thumbnails, Qt.Key.Key_Right, CTRL)
    user.bot.keyClick(page.thumbnails, Qt.Key.Key_Space, CTRL)
    third = page.table.visualRect(page.table.model().index(2, 0)).center()
    user.bot.mouseClick(page.table.viewport(), Qt.MouseButton.LeftButton, CTRL, third)
    selected = tuple(sorted(listed()[:3]))
    page.table.horizontalHeader().setSortIndicator(2, Qt.SortOrder.DescendingOrder)
    assert page.figure_button.text() == "Make a Figure of 3"
    page.figure_button.click()
    user.wait()
    assert user.fit_result.groups is groups

    snapshot = user.bench.results.cache.snapshot_job(user.bench.results.view, {})(Progress())
    save(snapshot, user.folder / "screen.regstudio", Progress())
    reopened = load(user.folder / "screen.regstudio", Progress())
    assert reopened.dataset.fits[0].verdicts == {"l": "failed"}
    assert reopened.view.sorting.column == 2
    (panel,) = reopened.project.figures[0].panels
    assert (panel.groups, panel.legend.quantity) == (selected, "x")
    user.bench.document.undo()
    user.bench.document.undo()
    user.wait()
    assert "failed" not in user.fit_result.screening.counts
