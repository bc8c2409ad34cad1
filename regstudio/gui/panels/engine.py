"""Chooses the engine, and shows only the settings that it uses."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from regstudio.feedback.digits import short
from regstudio.fitting.engines import ENGINES, engine_of
from regstudio.fitting.problem import Problem
from regstudio.fitting.spec import FitSpec
from regstudio.gui.context import Context
from regstudio.gui.fields import NumberField
from regstudio.gui.widgets import Fold, Picker, Segments, column, form, frame, label, refill
from regstudio.project.fit_edits import with_options
from regstudio.project.project import Project

MOST_STARTS = 40
ReadNumber = Callable[[], float | None]


class EnginePicker(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document, self._results = context.document, context.results
        self.engines = Segments({engine.label: engine.description for engine in ENGINES})
        self.variant = Picker("Optimizer")
        self.rate = NumberField("automatic", self._set_rate)
        self.rate_hint = label(role="muted", wrap=True)
        self.standardize = QCheckBox("Standardize the predictors")
        self.standardize.setToolTip("Descend with each X centered and divided by its SD")
        self.max_steps = NumberField("", self._set_max_steps)
        self.starts: dict[str, NumberField] = {}
        self._start_form = form({})
        rate = form({"Learning rate": self.rate})
        self._descent = frame("panel", column(rate, self.rate_hint, self.standardize, spacing=4))
        limits = column(self._start_form, form({"Most steps": self.max_steps}))
        self.start_fold = Fold(context.look, "Start and steps", limits)
        heading = label("Engine", "heading")
        parts = (heading, self.engines, self.variant, self._descent, self.start_fold)
        self.setLayout(column(*parts, spacing=5))
        self.engines.group.idClicked.connect(self._choose_engine)
        self.variant.picked.connect(self._choose_variant)
        self.standardize.clicked.connect(self._set_standardize)
        self._results.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if (project := self._document.project) is None:
            return
        spec, scene = project.spec, self._results.scene
        engine, variant = engine_of(spec)
        self.engines.group.button(ENGINES.index(engine)).setChecked(True)
        self.variant.offer({name: name for name in engine.variants}, list(engine.variants)[variant])
        self.variant.setVisible(len(engine.variants) > 1)
        self._descent.setVisible(spec.optimizer.first_order)
        self.start_fold.setVisible(spec.optimizer.iterative)
        self.rate.show_number(spec.learning_rate)
        self.standardize.setChecked(spec.standardize)
        self.max_steps.show_number(spec.max_steps)
        self.max_steps.setPlaceholderText(str(spec.optimizer.max_steps))
        self.rate_hint.setEnabled(scene is not None)
        if scene and spec.optimizer.first_order:
            self._show_rates(scene.fit.problem)
        if not self._results.pending:
            defaults = zip(scene.fit.problem.names, scene.fit.path[0], strict=True) if scene else ()
            self._show_starts(spec, {name: float(v) for name, v in defaults if v == v})

    def _show_rates(self, problem: Problem) -> None:
        modest = problem.modest_rate(problem.start)
        chosen = f" ({short(modest, 2)})" if isinstance(modest, float) else ""
        self.rate.setPlaceholderText(f"automatic{chosen}")
        limit = f"Stable below {short(problem.stable_rate, 3)}" if problem.has_optimum else ""
        self.rate_hint.setText(limit)

    def _show_starts(self, spec: FitSpec, defaults: dict[str, float]) -> None:
        names = list(dict.fromkeys([*list(defaults or self.starts)[:MOST_STARTS], *spec.start]))
        if names != list(self.starts):
            self.starts = {name: NumberField("", partial(self._set_start, name)) for name in names}
            refill(self._start_form, self.starts)
        for name, field in self.starts.items():
            field.show_number(spec.start.get(name))
            is_default = name in defaults and name not in spec.start
            field.setPlaceholderText(short(defaults[name]) if is_default else "automatic")

    def _choose_engine(self, index: int, variant: int = 0) -> None:
        method, loss = list(ENGINES[index].variants.values())[variant]
        self._document.set_options("Change the engine", method=method, loss=loss)

    def _choose_variant(self) -> None:
        self._choose_engine(self.engines.group.checkedId(), self.variant.currentIndex())

    def _set_standardize(self, wanted: bool) -> None:
        self._document.set_options("Change standardizing", standardize=wanted)

    def _set_rate(self, read: ReadNumber) -> None:
        self._edit("Change the learning rate", lambda p: with_options(p, learning_rate=read()))

    def _set_max_steps(self, read: ReadNumber) -> None:
        def change(project: Project) -> Project:
            steps = read()
            return with_options(
                project, max_steps=int(steps) if steps and steps.is_integer() else steps
            )

        self._edit("Change the most steps", change)

    def _set_start(self, name: str, read: ReadNumber) -> None:
        def change(project: Project) -> Project:
            start = {**project.spec.start, name: read()}
            return with_options(project, start={n: v for n, v in start.items() if v is not None})

        self._edit("Change the start", change)

    def _edit(self, action: str, change: Callable[[Project], Project]) -> None:
        if not self._document.edit(action, change):
            self._refresh()
