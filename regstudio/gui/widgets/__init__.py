"""Widgets and layout functions that several panels share.

`basic` has the labels, buttons and layouts, and is imported before numpy loads. The other modules
each add one thing, such as an expression field, a table of results or a typeset equation.
"""
