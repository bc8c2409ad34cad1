"""Draws charts on the screen. Nothing here knows any statistics.

A `Chart` is plain data. `ChartView` shows one with its axes and turns the mouse into signals, and
its `Picture` paints the layers. A `Pane` adds the controls, and asks for the chart at the
playback's position. `PlotGrid` holds the four panes.
"""
