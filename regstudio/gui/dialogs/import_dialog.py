"""The dialog that shows how a file is read, and lets the user override every guess."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from regstudio.data.options import RawLines, Reading, ReadOptions, Source
from regstudio.data.readers import raw_lines, read_table
from regstudio.data.remarks import cell_notes
from regstudio.export.sheets import Sheet
from regstudio.feedback.errors import AmbiguityError, InputError
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import counted
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.document import Document
from regstudio.gui.widgets.basic import Picker, column, elided, label, row
from regstudio.gui.widgets.cells_view import CellsView
from regstudio.project.overview import column_caption

PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 60
ENCODINGS = "utf-8 utf-16 cp1252 cp1250 cp1251 cp1253 cp1254 mac_roman shift_jis gbk big5 euc_kr"
CHOICES = {
    "sheet": ("Sheet", {}),
    "encoding": ("Encoding", {name: name for name in ENCODINGS.split()}),
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Spaces", "|": "Bar", ":": "Colon"},
    ),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "date_order": ("Date order", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
}
"""For each read option with a picker: the picker's title, and the text for each value."""


class ImportDialog(QDialog):
    """A dialog with the read options above a file's raw lines and the table read from them."""

    def __init__(
        self, parent: QWidget, document: Document, sources: tuple[Source, ...], options: ReadOptions
    ) -> None:
        super().__init__(parent)
        self._document = document
        self._sources = sources
        self._worker = Worker(self)
        self.pickers = {key: Picker(title) for key, (title, _) in CHOICES.items()}
        # The minimum stands for "Automatic", and 0 for a file without a header.
        self.header_line = QSpinBox(minimum=-1, maximum=1_000_000)
        self.header_line.setSpecialValueText("Automatic")
        self.header_line.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.missing = QLineEdit(placeholderText="such as  -999; n.d.")
        self.raw = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.preview = CellsView(verbatim=True)
        self.message = label(wrap=True)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        self.import_button = self.buttons.button(standard.Ok)
        self._lay_out()
        self._show_options(options)
        for picker in self.pickers.values():
            picker.picked.connect(self._reread)
        self.header_line.valueChanged.connect(self._reread)
        self.missing.textEdited.connect(self._reread)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self._reread()

    @property
    def options(self) -> ReadOptions:
        """The read options as the controls now set them."""
        line = self.header_line.value()
        chosen: dict[str, Any] = {key: picker.value or None for key, picker in self.pickers.items()}
        markers = [marker.strip() for marker in self.missing.text().split(";")]
        missing = tuple(marker for marker in markers if marker)
        return ReadOptions(header_line=None if line < 0 else line, missing=missing, **chosen)

    def done(self, result: int) -> None:
        """Close the dialog and, if it was accepted, open the sources with the chosen options."""
        self._worker.shut_down()
        if result == QDialog.DialogCode.Accepted:
            self._document.open(self._sources, self.options)
        super().done(result)
        self.deleteLater()

    def _lay_out(self) -> None:
        first = self._sources[0]
        name = first.name if isinstance(first, Path) else "the pasted table"
        self.setWindowTitle(f"Import {name}")
        self.raw.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.import_button.setText("Import")
        fields: dict[str, QWidget] = {CHOICES[key][0]: one for key, one in self.pickers.items()}
        fields |= {"Header line (0: none)": self.header_line, "Also missing": self.missing}
        grid = QGridLayout()
        for place, (title, field) in enumerate(fields.items()):
            field.setAccessibleName(title)
            grid_row, grid_column = divmod(place, 4)
            grid.addLayout(column(label(title, "muted"), field, spacing=2), grid_row, grid_column)
            grid.setColumnStretch(grid_column, 1)
        sides = row(
            column(label("The file", "heading"), self.raw),
            column(label("The table", "heading"), self.preview),
            spacing=12,
        )
        sides.setStretch(0, 2)
        sides.setStretch(1, 3)
        self.setLayout(column(grid, sides, self.message, self.buttons, margin=14, spacing=10))
        self.resize(960, 600)

    def _show_options(self, options: ReadOptions) -> None:
        for key, picker in self.pickers.items():
            value = _value(options, key)
            _, listed_values = CHOICES[key]
            # The current value is offered even if it is not one of those listed.
            offered = {"": "Automatic", value: value or "Automatic"} | listed_values
            picker.offer(offered, value)
        self.header_line.setValue(-1 if options.header_line is None else options.header_line)
        self.missing.setText("; ".join(options.missing))

    def _reread(self) -> None:
        self.import_button.setEnabled(False)
        self.preview.setEnabled(False)
        self.message.setText("Reading…")
        self._worker.submit(
            partial(_read_preview, self._sources, self.options), self._show, self._fail
        )

    def _show(self, result: tuple[RawLines, Reading | InputError]) -> None:
        raw, reading = result
        numbered = (f"{n:>3}  {elided(line, 400)}" for n, line in enumerate(raw.lines, 1))
        self.raw.setPlainText("\n".join(numbered))
        sheet = self.pickers["sheet"]
        offered = ["", sheet.value, *raw.sheets]
        sheet.offer({name: name or "Automatic" for name in offered}, sheet.value)
        sheet.setEnabled(bool(raw.sheets))
        if isinstance(reading, InputError):
            self._fail(reading)
            return
        for key, picker in self.pickers.items():
            guess = "" if picker.value else _value(reading.guessed, key)
            picker.setItemText(0, _automatic(CHOICES[key][1].get(guess, guess)))
        line = reading.guessed.header_line
        self.header_line.setSpecialValueText(_automatic(str(line or "none")))
        self._show_table(reading)

    def _show_table(self, reading: Reading) -> None:
        table = reading.table
        columns = reading.table.columns[:PREVIEW_COLUMNS]
        shown_rows = range(min(len(table), PREVIEW_ROWS))
        cells = [[one.cell(index) for one in columns] for index in shown_rows]
        names = [one.name for one in columns]
        captions = [column_caption(one) for one in columns]
        self.preview.show_sheet(Sheet([names, captions, *cells]))
        self.preview.setEnabled(True)
        size = f"{counted(len(table), 'row')} and {counted(len(table.columns), 'column')}."
        notes = [note.message for note in (*reading.notes, *cell_notes(columns))]
        self.message.setText(elided(" ".join([size, *notes]), 700))
        self.import_button.setEnabled(True)

    def _fail(self, error: Exception) -> None:
        self.preview.show_sheet(Sheet())
        is_ambiguous = isinstance(error, AmbiguityError)
        self.message.setText(f"{error.args[0]} Choose above." if is_ambiguous else explained(error))


def _automatic(guess: str) -> str:
    return f"Automatic ({guess})" if guess else "Automatic"


def _value(options: ReadOptions, key: str) -> str:
    """Return a read option as the value of its picker, which is "" if it is left to be guessed."""
    value = options.separator_character if key == "separator" else getattr(options, key)
    return str(value or "")


def _read_preview(
    sources: tuple[Source, ...], options: ReadOptions, progress: Progress
) -> tuple[RawLines, Reading | InputError]:
    """Return the first source's raw lines, with the table or the reason why it cannot be read."""
    raw = raw_lines(sources[0], options)
    try:
        return raw, read_table(sources, options, progress)
    except InputError as error:
        return raw, error
