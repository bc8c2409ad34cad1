"""What the user asks for, and the part of its meaning that needs no table.

A `FitSpec` holds the options as they were given, with `auto` and `None` among them.
Its `Estimator` says what they come to: a family, a link, a loss and an optimizer.
"""
