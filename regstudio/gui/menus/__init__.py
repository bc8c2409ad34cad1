"""The menus and the toolbar.

`actions` declares each action as data: its text, its shortcut, when it is enabled and what it
calls. `commands` holds what the actions call, and `builder` turns the tables into Qt's objects.
"""
