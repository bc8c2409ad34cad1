"""The controls that choose the response and the terms by clicking."""

from dataclasses import replace
from functools import partial
from itertools import combinations, islice

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QMenu,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from regstudio.data.table import Kind, Table
from regstudio.expressions.tree import Name, Node, label_of, names
from regstudio.feedback.errors import InputError
from regstudio.fitting.resolve.frame import statement_of
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import IconButton, Picker, add_choice, column, label, row, tooltip
from regstudio.models import editing
from regstudio.models.terms import Formula, Term

NAME = 0
"""The tree's column that holds a predictor's name and checkbox."""
FORM = 1
"""The tree's column that shows the form in which a predictor enters the model."""
MAX_VISIBLE = 7
"""The most predictors that the list shows without scrolling."""
MAX_OFFERED = 60
"""The most reference levels or interactions that a menu offers."""
HIGHEST_DEGREE = 10


class TermPicker(QWidget):
    """The pickers of a formula's response and terms, which write the model text and follow it."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._table = Table(())
        self._formula = Formula(Name(""))
        self.response = Picker("Response")
        self.transform = IconButton(
            context.appearance, "function-variant", "Transform the response"
        )
        self.predictors = QTreeWidget(columnCount=2)
        self.intercept = QCheckBox("Intercept")
        self.interactions = QPushButton("Interactions   ")
        self._lay_out()
        self.response.picked.connect(self._choose_response)
        self.predictors.itemChanged.connect(self._tick)
        self.predictors.itemClicked.connect(self._click)
        self.predictors.customContextMenuRequested.connect(self._ask_for_forms)
        self.intercept.clicked.connect(self._set_intercept)
        self.transform.menu().aboutToShow.connect(self._offer_transforms)
        self.interactions.menu().aboutToShow.connect(self._offer_interactions)
        self._document.changed.connect(self._refresh)

    def _lay_out(self) -> None:
        self.transform.setMenu(QMenu(self))
        self.interactions.setMenu(QMenu(self))
        tree = self.predictors
        header = self.predictors.header()
        tree.setAccessibleName("Predictors")
        tree.setUniformRowHeights(True)
        tree.setRootIsDecorated(False)
        tree.setHeaderHidden(True)
        tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.setStretchLastSection(False)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(FORM, 96)
        response = row(self.response, self.transform, spacing=2)
        response.setStretch(0, 1)
        self.setLayout(
            column(
                label("Response (Y)", "heading"),
                response,
                label("Predictors (X)", "heading"),
                tree,
                row(self.intercept, None, self.interactions),
                spacing=4,
            )
        )

    def _refresh(self) -> None:
        if (project := self._document.project) is None:
            return
        self._table = project.table
        try:
            model = statement_of(project.table, project.spec)
        except InputError:  # keep what still applies, so that a click can mend the model
            model = editing.within(self._formula, project.table)
        if not isinstance(model, Formula):
            return
        self._formula = model
        responses = names(self._formula.response)
        self.response.offer({name: name for name in self._table.by_name}, responses[0])
        self.intercept.setChecked(self._formula.intercept)
        self.interactions.setEnabled(len(self._formula.factors) > 1)
        self._list_predictors([name for name in self._table.by_name if name not in responses])

    def _list_predictors(self, offered: list[str]) -> None:
        """Show a row for each offered column, reusing the tree's items."""
        tree = self.predictors
        used = set(self._formula.predictors)
        tree.blockSignals(True)
        while tree.topLevelItemCount() > len(offered):
            tree.takeTopLevelItem(tree.topLevelItemCount() - 1)
        for index, name in enumerate(offered):
            item = tree.topLevelItem(index) or QTreeWidgetItem(tree)
            item.setText(NAME, name)
            item.setToolTip(NAME, tooltip(name))
            state = Qt.CheckState.Checked if name in used else Qt.CheckState.Unchecked
            item.setCheckState(NAME, state)
            item.setText(FORM, f"{self._form_text(name)} ▾" if name in used else "")
            item.setTextAlignment(FORM, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(FORM, "Polynomial, transform or category")
        tree.blockSignals(False)
        row_height = max(tree.sizeHintForRow(0), 20)
        visible_rows = min(max(len(offered), 2), MAX_VISIBLE)
        tree.setFixedHeight(row_height * visible_rows + 6)

    def _form_text(self, name: str) -> str:
        form = editing.form_of(self._formula, name)
        return editing.describe(form, self._table.by_name[name])

    def _commit(self, action: str, formula: Formula) -> None:
        self._document.set_options(action, model=str(formula))

    def _choose_response(self, name: str) -> None:
        self._commit("Choose the response", editing.with_response(self._formula, Name(name)))

    def _set_intercept(self, wanted: bool) -> None:
        self._commit("Change the intercept", replace(self._formula, intercept=wanted))

    def _tick(self, item: QTreeWidgetItem) -> None:
        name = item.text(NAME)
        if name in self._formula.predictors:
            self._commit(f"Remove {name}", editing.without_column(self._formula, name))
        else:
            self._commit(f"Add {name}", editing.with_form(self._formula, name, Name(name)))

    def _click(self, item: QTreeWidgetItem, section: int) -> None:
        if section == FORM and item.text(FORM):
            self._offer_forms(item)

    def _ask_for_forms(self, place: QPoint) -> None:
        if item := self.predictors.itemAt(place):
            self._offer_forms(item)

    def _offer_forms(self, item: QTreeWidgetItem) -> None:
        """Pop up a menu of a predictor's forms: linear, polynomial, transformed or categorical."""
        menu = QMenu(self)
        name = item.text(NAME)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        source = self._table.by_name[name]
        current = editing.form_of(self._formula, name)

        def offer(into: QMenu, text: str, form: Node) -> None:
            changed = editing.with_form(self._formula, name, form)
            commit = partial(self._commit, f"Change {name}", changed)
            add_choice(into, text, commit, form == current)

        if source.kind is not Kind.TEXT:
            offer(menu, "Linear", Name(name))
            degrees = menu.addMenu("Polynomial")
            for degree in range(2, HIGHEST_DEGREE + 1):
                offer(degrees, f"Degree {degree}", editing.polynomial(name, degree))
            for text, transform in editing.TRANSFORMS.items():
                offer(menu, text, transform(Name(name)))
            offer(menu, "Category", editing.category(name))
        if editing.is_category(current, source):
            references = menu.addMenu("Reference level")
            for level in editing.levels_of(source)[:MAX_OFFERED]:
                offer(references, level, editing.category(name, level))
        corner = self.predictors.visualItemRect(item).bottomRight() - QPoint(96, 0)
        menu.popup(self.predictors.viewport().mapToGlobal(corner))

    def _offer_transforms(self) -> None:
        menu = self.transform.menu()
        plain = Name(names(self._formula.response)[0])
        menu.clear()
        forms = {text: transform(plain) for text, transform in editing.TRANSFORMS.items()}
        for text, form in ({"As it is": plain} | forms).items():
            changed = replace(self._formula, response=editing.unwrapped(form))
            commit = partial(self._commit, "Transform the response", changed)
            add_choice(menu, text, commit, changed == self._formula)

    def _offer_interactions(self) -> None:
        """Fill the menu with the two-way interactions, and the three-way ones that fit."""
        menu = self.interactions.menu()
        formula = self._formula
        menu.clear()
        terms: list[Term] = [*islice(combinations(formula.factors, 2), MAX_OFFERED)]
        terms += islice(combinations(formula.factors, 3), MAX_OFFERED - len(terms))
        for term in terms:
            changed = editing.with_term_toggled(formula, term)
            commit = partial(self._commit, "Change an interaction", changed)
            text = " × ".join(map(label_of, term))
            add_choice(menu, text, commit, editing.has_term(formula, term))
