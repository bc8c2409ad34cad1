"""Saving, exporting, autosave and the list of recent files.

`SaveController` and `ExportController` ask for a path and hand a job to the `WriteQueue`, which
runs jobs in order and drops none. `Recovery` autosaves to a folder of its own. The file formats
themselves are in `regstudio.project` and `regstudio.export`.
"""
