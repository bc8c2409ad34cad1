"""What the window shows, apart from the widgets that show it.

Panels send edits to the `Document`, which holds the project and its history. `Results` follows it
with the `CurrentFit` and a `Drawing` of that. While a run is computed a `Stream` draws the steps so
far, and while something is dragged `Trials` draws what would come of it. `Playback` moves a cursor
along a run, `RunControls` stops the fit's run or changes its rate, and the `Transport` says which
playback the buttons drive. Each signals its changes, and panels redraw from them. A panel gets all
of this as one `Context`.
"""
