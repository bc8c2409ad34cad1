"""Runs work off the GUI thread.

A `Worker` runs one job at a time, and a newer job replaces an older one. A job must not touch a
QObject: its result comes back to a callback on the GUI thread. `priority` pauses jobs while the
window is busy, so that they do not compete with it for the GIL.
"""
