"""The errors that are the user's to mend."""

from regstudio.feedback.notes import Remedy


class InputError(ValueError):
    """The data or the request cannot be used. The message names the cause."""


class MendableError(InputError):
    """A fault that one click would mend."""

    def __init__(self, message: str, remedy: Remedy) -> None:
        super().__init__(message, remedy)
        self.remedy = remedy

    def __str__(self) -> str:
        return str(self.args[0])


class TextError(InputError):
    """A fault at a known place in a typed model or expression. One click may mend it."""

    def __init__(
        self, reason: str, text: str, start: int, end: int, remedy: Remedy | None = None
    ) -> None:
        super().__init__(reason, text, start, end, remedy)
        self.remedy = remedy
        self.reason = reason
        self.text = text
        self.start = start
        self.end = max(end, start + 1)

    def __str__(self) -> str:
        first = max(self.text.rfind("\n", 0, self.start) + 1, self.start - 40)
        excerpt = self.text[first : first + 100].partition("\n")[0]
        marker = " " * (self.start - first) + "^" * min(self.end - self.start, 60)
        return f"{self.reason}\n  {excerpt}\n  {marker}"


class AmbiguityError(InputError):
    """A file that can be read in more than one way, so that only the user can choose."""

    def __init__(self, question: str, hint: str, choices: tuple[Remedy, ...]) -> None:
        super().__init__(question, hint, choices)
        self.question = question
        self.hint = hint
        self.choices = choices

    def __str__(self) -> str:
        return f"{self.question} {self.hint}"
