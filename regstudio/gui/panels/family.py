"""The controls that choose the noise family, the link and the event."""

from contextlib import suppress
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from regstudio.feedback.errors import InputError
from regstudio.fitting.resolve.frame import statement_of
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import form
from regstudio.gui.widgets.picker import EXPLAINED_BY, Picker
from regstudio.models.editing import class_singled_out, one_against_the_rest
from regstudio.models.families.binomial import BINOMIAL
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.families.registry import FAMILIES
from regstudio.project.kinds import LOGISTIC, kind_of
from regstudio.project.project import Project


class FamilyPicker(QWidget):
    """The pickers of the family, the link and the event class, each shown where it applies."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        titles = {
            name: f"{family.title}{EXPLAINED_BY}{family.purpose}"
            if family.purpose
            else family.title
            for name, family in FAMILIES.items()
        }
        self.family = Picker("", titles)
        self.link = Picker("")
        self.event_class = Picker("")
        self._form = form({"Noise": self.family, "Link": self.link, "Event": self.event_class})
        self.event_class.setToolTip("The class whose probability is modeled")
        self.setLayout(self._form)
        self.family.picked.connect(self._choose_family)
        self.link.picked.connect(self._choose_link)
        self.event_class.picked.connect(self._choose_event)
        self._results.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if (project := self._document.project) is None:
            return
        spec = project.spec
        family = FAMILIES[spec.family]
        self.setVisible(spec.estimator.family.has_mean)
        self.family.show_value(family.name)
        links = {name: name.capitalize() for name in family.links}
        if "identity" in links:
            links["identity"] += f"{EXPLAINED_BY}a straight line"
        self.link.offer(links, spec.estimator.link.name)
        drawing = self._results.drawing
        classes = drawing.fit.frame.classes if drawing else None
        has_trials = drawing is not None and drawing.fit.frame.has_trials
        if singled_out := _class_singled_out(project):
            name, level = singled_out
            levels = project.table.by_name[name].levels
            self.event_class.offer({one: one for one in levels}, level)
        elif classes:
            self.event_class.offer({name: name for name in sorted(classes)}, classes[1])
        self.event_class.setEnabled(bool(drawing or singled_out))
        self._form.setRowVisible(self.family, kind_of(spec) is not LOGISTIC)
        self._form.setRowVisible(self.link, family is not GAUSSIAN or spec.link is not None)
        self._form.setRowVisible(self.event_class, family is BINOMIAL and not has_trials)

    def _choose_family(self, name: str) -> None:
        self._document.set_options("Change the noise", family=name)

    def _choose_link(self, name: str) -> None:
        """Set the link, and switch to the MSE if it makes a logistic model a straight line.

        A line that leaves the range 0 to 1 has no likelihood.
        """
        project = self._document.project
        options = {"link": name}
        if project and kind_of(project.spec) is LOGISTIC and name == "identity":
            options["loss"] = "mse"
        self._document.set_options("Change the link", **options)

    def _choose_event(self, name: str) -> None:
        project = self._document.project
        if project and (singled_out := _class_singled_out(project)):
            formula = statement_of(project.table, project.spec)
            changed = replace(formula, response=one_against_the_rest(singled_out[0], name))
            self._document.set_options("Change the event", model=str(changed))
        else:
            self._document.set_options("Change the event", event=name)


def _class_singled_out(project: Project) -> tuple[str, str] | None:
    """Return the column and the level, if the model is logistic of one class against the rest."""
    if kind_of(project.spec) is LOGISTIC and project.spec.event is None:
        with suppress(InputError):
            return class_singled_out(statement_of(project.table, project.spec).response)
    return None
