"""Notes on how a fit ended, and on whether to believe it.

A note says what happened in the user's own names. Where one change of the request would mend it,
the note carries that change as a remedy, which the window offers as a button.
"""
