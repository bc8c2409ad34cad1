"""The wording that the sentences of the methods paragraph share."""


def plain(expression: str) -> str:
    """Write an expression without what only the program needs: backticks, and `fitted()`."""
    return expression.replace("`", "").replace("fitted()", "ŷ")


def was(count: int) -> str:
    """Return the form of the verb that agrees with a count."""
    return "was" if count == 1 else "were"
