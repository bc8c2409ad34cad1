"""Left sides that are made of several columns, such as `Surv(time, event)`.

In a statement such a left side stays the call that was typed, so its text and its columns need no
special care. Its `LeftSideForm` gives the frame one response `y`, and `details`: whatever else is
known of each row, by name. A family's log-likelihood may use those names.
"""
