"""The controls that say how the response was recorded: exactly, as lifetimes, as counts…"""

from functools import partial

from PySide6.QtWidgets import QWidget

from regstudio.expressions.tree import Node, label_of, text_of
from regstudio.feedback.errors import InputError
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import column, form, label, refill
from regstudio.gui.widgets.picker import Picker
from regstudio.project.recording_edits import recording_of, with_answer, with_recording
from regstudio.project.recordings import RECORDINGS


class RecordingPicker(QWidget):
    """A picker of the way in which Y was recorded, above one for each column that this needs."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._key = next(iter(RECORDINGS))
        self._offered: dict[str, Node] = {}
        titles = {key: recording.title for key, recording in RECORDINGS.items()}
        self.kind = Picker("Y was recorded as", titles)
        self.answers: dict[str, Picker] = {}
        self._form = form({})
        self.setLayout(column(label("Y was recorded as"), self.kind, self._form, spacing=4))
        self.kind.picked.connect(self._choose)
        self._document.changed.connect(self._refresh)
        self._document.refused.connect(self._refresh)

    @property
    def summary(self) -> str:
        """What is chosen, or nothing for exact values."""
        title = RECORDINGS[self._key].title if self.kind.currentIndex() else ""
        return title[:1].lower() + title[1:]

    def _refresh(self) -> None:
        if (dataset := self._document.dataset) is None:
            return
        try:
            self._key, answers = recording_of(dataset)
        except InputError:  # a text with an error leaves the controls as they are
            self.kind.show_value(self._key)
            return
        self.kind.show_value(self._key)
        recording = RECORDINGS[self._key]
        if tuple(self.answers) != recording.questions:
            self._ask(recording.questions)
        self._offered = {}
        offers = recording.offers(dataset.table, answers)
        for picker, offered, answer in zip(self.answers.values(), offers, answers, strict=False):
            titles = offered if answer in offered else {answer: label_of(answer), **offered}
            self._offered |= {text_of(node): node for node in titles}
            picker.offer({text_of(node): title for node, title in titles.items()}, text_of(answer))

    def _ask(self, questions: tuple[str, ...]) -> None:
        self.answers = {question: Picker(question) for question in questions}
        refill(self._form, self.answers)
        for place, picker in enumerate(self.answers.values()):
            picker.picked.connect(partial(self._answer, place))

    def _choose(self, key: str) -> None:
        if key != self._key:
            self._document.edit("Say how Y was recorded", partial(with_recording, key=key))
            self._refresh()

    def _answer(self, place: int, text: str) -> None:
        change = partial(with_answer, place=place, answer=self._offered[text])
        self._document.edit("Choose a column of Y", change)
        self._refresh()
