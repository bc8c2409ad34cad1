"""The window. Nothing outside this package imports Qt.

`MainWindow` is the first screen, and `Workbench` fills it with panels once it has been drawn.
No package's `__init__` imports anything, so that the first screen appears before numpy loads.
"""
