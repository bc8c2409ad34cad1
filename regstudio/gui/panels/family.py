"""Chooses the noise, the link and the event."""

from PySide6.QtWidgets import QWidget

from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import Picker, form
from regstudio.models.families import BINOMIAL, FAMILIES, GAUSSIAN
from regstudio.project.kinds import LOGISTIC, kind_of

FAMILY_USES = {"binomial": "two classes", "poisson": "counts", "student-t": "outliers"}


class FamilyPicker(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document, self._results = context.document, context.results
        titles = {
            name: family.title + (f" ({FAMILY_USES[name]})" if name in FAMILY_USES else "")
            for name, family in FAMILIES.items()
        }
        self.family, self.link, self.event_class = Picker("", titles), Picker(""), Picker("")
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
        spec, plotted, family = project.spec, self._results.plotted, FAMILIES[project.spec.family]
        self.setVisible(not spec.is_density)
        self.family.show_value(family.name)
        links = {name: name.capitalize() for name in family.links}
        links["identity"] = "Straight line" if kind_of(spec) is LOGISTIC else "None"
        self.link.offer(links, spec.link_name)
        if plotted and (classes := plotted.fit.sample.classes):
            self.event_class.offer({name: name for name in sorted(classes)}, classes[1])
        self.event_class.setEnabled(plotted is not None)
        self._form.setRowVisible(self.family, kind_of(spec) is not LOGISTIC)
        self._form.setRowVisible(self.link, family is not GAUSSIAN or spec.link is not None)
        self._form.setRowVisible(self.event_class, family is BINOMIAL)

    def _choose_family(self, name: str) -> None:
        self._document.set_options("Change the noise", family=name)

    def _choose_link(self, name: str) -> None:
        """A line that leaves 0 to 1 has no likelihood, so it is fitted by the MSE."""
        project = self._document.project
        is_a_line = project and kind_of(project.spec) is LOGISTIC and name == "identity"
        self._document.set_options(
            "Change the link", link=name, **{"loss": "mse"} if is_a_line else {}
        )

    def _choose_event(self, name: str) -> None:
        self._document.set_options("Change the event", event=name)
