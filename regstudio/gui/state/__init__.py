"""What the window shows, apart from the widgets that show it.

Panels send edits to the `Document`, which holds the project and its history. `Results` follows it
with a fit and its plots, and `Playback` moves a cursor along that fit's trace. Each signals its
changes, and panels redraw from them. A panel gets all of this as one `Context`.
"""
