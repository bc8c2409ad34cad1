"""Random actions on every page, also while jobs run. The fixture fails the test on any unexpected
exception, and on a thread that is left behind."""

import os
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPushButton,
    QSlider,
)

from regstudio.data.plate_layout import WellRole, WellUse
from regstudio.data.table import Kind
from regstudio.data.wells import Well
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.gui.menus.actions import SUBMENUS
from regstudio.gui.plots.pointer import Drag, PointDrag
from regstudio.gui.widgets.fields import ExpressionField, NumberField
from regstudio.gui.widgets.picker import Picker
from regstudio.models.curves.registry import CURVES
from regstudio.project.column_edits import apply_step
from regstudio.project.dataset import ColumnStep, Dataset
from regstudio.project.fit_edits import in_effect
from regstudio.project.plate_edits import painted
from regstudio.project.refresh import refreshed
from regstudio.project.results import ResultStore
from regstudio.studies.simulation.plan import SimulationPlan

NEEDS_A_DIALOG = {
    "open",
    "import",
    "export",
    "export_table",
    "save",
    "save_as",
    "figure",
    "report",
    "quit",
    "manual",
    "explain",
    "tour",
    "test_file",
    "predict_file",
    "add_table",
    "append",
    "replace",
    "rerun_files",
    "rerun_folder",
}
ANY_ITEM = Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive
TEXTS = [
    "",
    "0",
    "1,5",
    "-3",
    "1e99",
    "inf",
    "a",
    "2024-05-01",
    "x",
    "x > 4",
    "log(",
    "y ~ .",
    "y ~ g*x",
    "y = a*x^b",
    "x ~ gamma()",
    "h ~ x + z",
    "y = line(x) + c*z",
    "w",
    "0.5",
    "s*fitted()^p",
]
SHORTER = {
    "gui.studies.finding.USUAL_EFFORT": 0,
    "studies.finding.curves.CURVES": {name: CURVES[name] for name in ("line", "power_law")},
    "studies.complexity.UNITS": (1, 2),
    "fitting.request.estimator.Estimator.usual_steps": 50,
    "studies.complexity.MAX_DEGREE": 2,
    "studies.complexity.DECADES": 1,
    "studies.simulation.bias_variance.DRAWS": 2,
    "fitting.inference.bootstrap.RESAMPLES": 40,
    "fitting.solving.cross_validation.FOLDS": 3,
    "fitting.solving.path.STRENGTHS": 20,
    "fitting.solving.network_path.STRENGTHS": (0.1, 0.01),
    "fitting.solving.network_path.FOLDS": 2,
    "fitting.solving.network_path.FIRST_STEPS": 5,
    "fitting.solving.network_path.LATER_STEPS": 2,
}
WELLS = [Well(row, column) for row in range(1, 5) for column in range(1, 5)]
STANDARDS = {WELLS[n]: WellUse(WellRole.STANDARD, f"STD{n}", n + 1.0, 1) for n in range(10)}
FIRST_MODELS = [
    {"model": "y ~ x"},
    {"model": "y ~ x"},
    {"model": "y ~ x + z", "penalty": "lasso"},
    {"model": "y ~ network(x, hidden=2)"},
    {"model": "g ~ x", "family": "multinomial"},
    {"model": "Surv(z, h == 'yes') ~ x", "family": "weibull"},
    {"model": "cbind(k, n - k) ~ x"},
    {"model": "replicates(y, w, n) ~ x"},
    {"model": "y ~ x", "sigma": "w", "x_sigma": {"x": "w/9"}},
]
SCREEN = FitSpec("y = dose_response(dose)", by="compound", fix={"bottom": 0, "top": 9})
STAGES = (("tables", "model", "plate"), ("model", "groups"))
"""The stages of an even seed and of an odd one. Each opens a file afresh.

In any but `model`, most actions are those of its own page.
"""
STEPS = 14
"""The number of actions in a stage."""


def screen_table():
    """Return twelve compounds, of which the first is inactive and the last beyond range."""
    dose, middle = np.meshgrid(3.0 ** np.arange(6), [0, *np.linspace(5, 50, 10), 600])
    y = np.random.default_rng(0).normal(9 * dose / (middle + dose), 0.1)
    compounds = np.repeat([f"c{number}" for number in range(12)], 6)
    return pd.DataFrame({"compound": compounds, "dose": dose.ravel(), "y": y.ravel()})


def answer(user, key, path):
    """Take an action that asks for a file, if it is enabled, and give it this one."""
    for dialog in user.window.findChildren(QDialog):
        dialog.reject()
    if (action := user.bench.menus.actions[key]).isEnabled():
        action.trigger()
        user.bot.wait(1)  # a dialog takes keys only once it is active
        user.answer_file_dialog(path)
        assert not any(map(QFileDialog.isVisible, user.window.findChildren(QFileDialog)))


def random_action(user, chance, stage):  # noqa: C901 (a flat list of small actions)
    window, table = user.bench, user.table
    model, form = table.model(), window.data_panel.form

    def cell():
        return model.index(
            chance.randrange(model.rowCount()), chance.randrange(model.columnCount())
        )

    def trigger(keys=None):
        keys = keys or sorted(set(window.menus.actions) - NEEDS_A_DIALOG)
        window.menus.actions[chance.choice(keys)].trigger()

    def pick(within=user.window):
        pickers = [p for p in within.findChildren(Picker) if p.isVisible() and p.count()]
        for picker in chance.sample(pickers, min(1, len(pickers))):
            pick_in(picker)

    def pick_in(picker):
        picker.setCurrentIndex(chance.randrange(picker.count()))
        picker.activated.emit(picker.currentIndex())

    def choose():
        terms = user.model.terms
        menus = [terms.transform, terms.interactions, *(p.options_button for p in user.panes)]
        menu = chance.choice(menus).menu()
        menu.aboutToShow.emit()
        for action in chance.sample(menu.actions(), min(1, len(menu.actions()))):
            action.trigger()

    def tick():
        listed = user.model.terms.predictors.view.model()
        if count := listed.rowCount():
            listed.setData(listed.index(chance.randrange(count), 0), None)

    def give_a_role():
        menu = QMenu()
        window.data_panel.list_roles(menu)
        for action in chance.sample(menu.actions(), min(1, len(menu.actions()))):
            action.trigger()

    def select():
        table.setCurrentIndex(corner := cell())
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        table.selectionModel().select(QItemSelection(corner, cell()), flag)

    def enter():
        panel, engine = user.model, user.model.engine
        fields = [
            panel.model,
            panel.where,
            panel.noise.of_y.field,
            panel.level,
            engine.rate.field,
            form.formula,
        ]
        fields += [panel.model, panel.derive, *user.result.predict.fields.values()]
        fields += [f for row in panel.parameters.rows.values() for f in (row.value, *row.bounds)]
        user.type(chance.choice(fields), chance.choice(TEXTS))

    def adjust():
        for row in chance.sample([*user.model.parameters.rows.values(), None], 1):
            if row and chance.random() < 0.3:
                row.fixed.click()
            elif row:
                row.slider.setSliderDown(chance.random() < 0.5)
                row.slider.setValue(chance.randrange(400))
                QApplication.processEvents()
                row.slider.setSliderDown(False)

    def change_the_rate():
        rate = user.model.engine.rate
        rate.carry_on.setChecked(chance.random() < 0.7)
        window.results.playback.go_to(chance.randrange(9))
        rate.slider.setSliderDown(chance.random() < 0.5)
        rate.slider.setValue(chance.randrange(-150, 30))
        QApplication.processEvents()
        rate.slider.setSliderDown(False)

    def move_a_point():
        pane, row = user.panes[0], chance.randrange(model.rowCount())
        if row < len(user.dataset.table):
            for ended in (False, True):
                place = chance.choice([None, chance.uniform(-9, 9)]), chance.uniform(-9, 9)
                pane.view.pointer.point_dragged.emit(PointDrag(row, *place, ended))
                QApplication.processEvents()
            chance.choice([pane.mover.bar.keep_button, pane.mover.bar.close_button]).click()

    def use_a_tool():
        chance.choice(list(user.model.curve.tools.values())).click()
        user.panes[0].view.pointer.pointed.emit(chance.uniform(0, 9))

    def work_a_study():
        page = window.studies.get(window.document.navigation.chosen)
        controls = page.findChildren(QCheckBox) + page.findChildren(QLineEdit) if page else []
        controls = [one for one in controls if one.accessibleName() != "Samples"]
        for control in chance.sample(controls, min(1, len(controls))):
            if isinstance(control, QCheckBox):
                control.click()
            else:
                user.type(control, chance.choice(TEXTS))

    def adopt_a_candidate():
        window.document.navigation.show("find")
        user.wait()
        if (page := window.studies["find"]).list.count():
            assert page.output.result.candidates[0].problem.table is user.dataset.table
            page.list.setCurrentRow(chance.randrange(page.list.count()))
            page.list.activated.emit(page.list.currentIndex())

    def work_a_section():
        """Use any control of the penalty, the network, the measurements or the Validate page."""
        panel = user.model
        panel.penalty.header.setChecked(True)
        panel.rows_fold.header.setChecked(True)
        sections = [panel.penalty, panel.rows_fold, panel.rows_fold, panel.terms.network, None]
        if (section := chance.choice(sections)) is None:
            window.document.navigation.show("split")
            user.wait()
            section = window.studies["split"]
        controls = [
            one
            for kind in (Picker, QAbstractButton, QSlider, NumberField, ExpressionField)
            for one in section.findChildren(kind)
            if one.isVisible() and one.isEnabled()
        ]
        match chance.choice(controls or [panel.terms.network.switch]):
            case Picker():
                pick(section)
            case QSlider() as slider:
                slider.setSliderDown(chance.random() < 0.5)
                slider.setValue(chance.randint(slider.minimum(), slider.maximum()))
                user.wait() if chance.random() < 0.5 else QApplication.processEvents()
                slider.setSliderDown(False)
            case QAbstractButton() as button if menu := getattr(button, "menu", lambda: None)():
                menu.aboutToShow.emit()
                chance.choice(menu.actions()).trigger()
            case QAbstractButton() as button:
                use_a_second_file() if button.text().endswith("…") else button.click()
            case field:
                user.type(field, chance.choice(TEXTS))

    def work_a_figure():
        """Open the editor, choose any part, and use any control that opens no dialog."""
        page = window.commands.export_controller.figure_page
        if not page.isVisible():
            window.menus.actions["figure"].trigger()
            user.wait()
        if not page.isVisible():
            return
        page.parts.setCurrentItem(chance.choice(page.parts.findItems("", ANY_ITEM)))
        kinds = (Picker, QLineEdit, QCheckBox, QPushButton)
        controls = [one for kind in kinds for one in page.inspector.findChildren(kind)]
        controls += page.add_bar.findChildren(QPushButton)
        usable = [one for one in controls if one.isVisible() and one.accessibleName() != "Color"]
        match chance.choice(usable):
            case Picker():
                pick(page)
            case QLineEdit() as field:
                user.type(field, chance.choice(TEXTS))
            case QPushButton() as button if menu := button.menu():
                menu.aboutToShow.emit()
                chance.choice(menu.actions()).trigger()
            case button:
                button.click()

    def work_an_assay():
        """Choose some wells or unknowns, and use any control that opens no dialog."""
        window.document.navigation.show(chance.choice(["plate", "plate", "unknowns"]))
        page = window.plate if window.plate.isVisible() else window.unknowns
        if page is window.plate:
            page.map.select(chance.sample(WELLS, chance.choice([1, 2, 8])))
            page.map.chosen.emit()
        else:
            user.wait()
            page.view.selectRow(chance.randrange(3))
        kinds = (Picker, QLineEdit, QPushButton, QCheckBox)
        controls = [one for kind in kinds for one in page.findChildren(kind) if one.isVisible()]
        match chance.choice(controls or [None]):
            case Picker():
                pick(page)
            case QLineEdit() as field if field.isEnabled():
                user.type(field, chance.choice([*TEXTS, "1:5", "4, 2", "8 nM"]))
            case QAbstractButton() as button if not getattr(button, "menu", lambda: None)():
                button.click()

    def work_the_groups():
        """Move the focus, overrule a verdict, exclude a point, or use another of the controls."""
        window.document.navigation.show("groups")
        user.wait()
        page = window.groups
        if not (page.thumbnails.isVisible() and page.thumbnails.isEnabled()):
            return
        page.focus.stepped.emit(chance.choice([-1, 1, 1]))
        buttons = [one for one in page.findChildren(QAbstractButton) if one.isVisible()]
        sort = page.table.horizontalHeader().setSortIndicator
        chance.choice(
            [
                lambda: pick_in(page.focus.verdict),
                lambda: pick(page),
                lambda: page.focus.view.pointer.toggled.emit(
                    chance.randrange(len(user.dataset.table))
                ),
                lambda: user.type(page.focus.value, chance.choice(TEXTS)),
                lambda: user.type(page.filters.search, chance.choice(["", "c1", "no", "zz"])),
                lambda: sort(chance.randrange(5), chance.choice(list(Qt.SortOrder))),
                lambda: chance.choice(buttons).click(),
                window.menus.actions["groups_to_table"].trigger,
            ]
        )()

    def make_a_table():
        user.wait()
        actions = [window.menus.actions[key] for key in SUBMENUS["&Make a Table"] if key]
        chance.choice([one for one in actions if one.isEnabled()] or actions).trigger()

    def switch_tables():
        window.document.switch_to(chance.choice(window.document.project.datasets).id)

    def follow_a_fit():
        user.wait()
        window.menus.actions["add_column"].trigger()
        pick(form)
        form.accept_button.click()

    def work_the_tables():
        chance.choice(
            [
                *(make_a_table, make_a_table, switch_tables, switch_tables, follow_a_fit),
                lambda: choose_a_file(["add_table", "append", "replace", "rerun_files"]),
                lambda: pick(window.source_strip),
                lambda: trigger(["undo", "delete_table", "stop_following", "delete_fit"]),
                lambda: window.document.toggle_exclusion(np.array([0])[: len(user.dataset.table)]),
            ]
        )()

    def choose_a_file(keys):
        answer(user, chance.choice(keys), user.folder / "test.csv")

    def use_a_second_file():
        choose_a_file(["test_file", "test_file", "predict_file"])

    def convert():
        step = ColumnStep("convert", (table.current_column.name, chance.choice(list(Kind))))
        window.document.edit("Convert", lambda dataset: apply_step(dataset, step))

    if stage != "model" and chance.random() < 0.8:
        if chance.random() < 0.25:
            return chance.choice([work_a_figure, work_a_figure, adopt_a_candidate, make_a_table])
        if stage == "tables":
            return work_the_tables
        window.document.switch_to(window.document.project.datasets[0].id)
        if stage == "groups":
            return work_the_groups
        if "well" in user.dataset.table.by_name:
            return work_an_assay
    return chance.choice(
        [
            *(trigger, trigger, trigger, pick, pick, choose, tick, tick, select, enter, convert),
            lambda: [t.click() for t in user.model.groups.ticks.values() if chance.random() < 0.4],
            *(adjust, use_a_tool, work_a_study, change_the_rate, move_a_point),
            *(give_a_role, use_a_second_file, work_a_figure, adopt_a_candidate),
            *[work_a_section] * 6,
            lambda: chance.choice(user.panes).view.pointer.dragged.emit(
                Drag(chance.random(), 1, 0.1, 0, True)
            ),
            lambda: chance.choice(user.model.kinds.group.buttons()).click(),
            lambda: model.setData(cell(), chance.choice(TEXTS)),
            lambda: form.isVisible() and form.accept_button.click(),
            lambda: chance.choice(user.model.engine.engines.group.buttons()).click(),
            lambda: chance.choice(user.result.predict.direction.group.buttons()).click(),
            lambda: user.result.tabs.setCurrentIndex(chance.randrange(3)),
            lambda: window.playback_bar.slider.setValue(chance.randrange(10_001)),
            lambda: user.panes[0].view.pointer.boxed.emit(((-1e9, 5), (-1e9, 1e9))),
        ]
    )


def begin(user, chance, stage, study):
    """Open the file of a stage, and give it a model."""
    document = user.bench.document
    if stage == "plate":
        conc = np.array([*range(1, 11), 1.5, 1.6, 6, 7, 0.1, 30])
        y = np.random.default_rng(0).normal(conc**2 / (16 + conc**2), 0.01)
        rows = pd.DataFrame({"y": y, "well": [*map(str, WELLS)]})
    else:
        rows = screen_table() if stage == "groups" else study.head(20)
    document.open([user.save(f"{stage}.csv", rows.to_csv(index=False))])
    user.leave_unsaved()
    if stage == "plate":
        document.edit_table("Reset", partial(painted, uses=STANDARDS))
        return
    options = {"by": chance.choice([None, None, "h"]), **chance.choice(FIRST_MODELS)}
    spec = SCREEN if stage == "groups" else FitSpec(**options, max_steps=50)
    document.edit("Reset", partial(Dataset.with_spec, spec=spec))


def check_the_result(dataset, result):
    expected = analyze(dataset.table, in_effect(dataset.spec), dataset.excluded)
    # After an edit to one group of a screen, that one is fitted alone, and rounds in another way.
    tolerance = 1e-7 if result.screening and result.screening.is_screen else 0
    for shown, fit in zip(result.fits, expected.fits, strict=True):
        if shown.status != "cancelled":
            np.testing.assert_allclose(shown.path[-1], fit.path[-1], rtol=tolerance)


def fresh_cells(project):
    """Return each table's columns and exclusions as they are when all is computed afresh."""
    forgetful = tuple(replace(dataset, stamps=()) for dataset in project.datasets)
    return cells_in(refreshed(replace(project, datasets=forgetful), ResultStore(Progress())))


def cells_in(project):
    return [
        (dataset.excluded, {column.name: column.values for column in dataset.table.columns})
        for dataset in project.datasets
    ]


def check_saving(user, name):
    """Check that the table on show is up to date, and that the project opens as it was saved."""
    document = user.bench.document
    user.wait()
    before = document.project
    expected = fresh_cells(before)
    np.testing.assert_equal(cells_in(before)[before.current], expected[before.current])
    document.path = path = user.folder / f"{name}.regstudio"
    user.bench.menus.actions["save"].trigger()
    user.wait()
    document.open([path])
    user.wait()
    after = document.project
    assert after is not before and document.path == path
    assert [one.fits for one in after.datasets] == [one.fits for one in before.datasets]
    assert after.figures == before.figures
    np.testing.assert_equal(cells_in(after)[after.current], expected[after.current])


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("REGSTUDIO_RANDOM_SEEDS", 2))))
def test_nothing_raises_and_no_result_is_stale(user, study, seed, monkeypatch):
    monkeypatch.setattr(SimulationPlan, "draws", 5)
    for name, value in SHORTER.items():
        monkeypatch.setattr(f"regstudio.{name}", value)
    chance = random.Random(seed)
    study["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(study.index, "D")
    study["n"] = 5
    study["k"] = study.x // 2
    user.save("test.csv", study.tail(12).to_csv(index=False))
    QApplication.clipboard().setText("x\ty\n1\t2\n2\t5\n4\t6\n")
    checked = None
    for number, stage in enumerate(STAGES[seed % 2]):
        begin(user, chance, stage, study)
        for _ in range(STEPS):
            random_action(user, chance, stage)()
            for box in filter(QMessageBox.isVisible, user.window.findChildren(QMessageBox)):
                box.button(chance.choice([QMessageBox.Discard, QMessageBox.Cancel])).click()
            user.wait() if chance.random() < 0.6 else QApplication.processEvents()
            dataset = user.dataset
            plotted = user.bench.results.plotted
            drawing = user.bench.results.own_drawing
            if drawing and not plotted:  # it is of a run under way
                assert drawing.fit.frame.table is dataset.table
            is_new = plotted and (dataset, plotted.result) != checked
            if is_new and plotted.result.status != "cancelled":
                checked = dataset, plotted.result
                check_the_result(*checked)
        check_saving(user, number)
