"""Draws charts on the screen. Nothing here knows any statistics.

A `Chart` is plain data. `ChartView` shows one with its axes, its `Picture` paints the layers, and
its `ChartPointer` turns the mouse into signals. A `Pane` adds the controls, and asks for the chart
at the playback's position. Its `Explorer`, `RowSelector` and `PointMover` answer the pointer, and
its `Rasterizer` bins the rows that are too many to draw. `PlotGrid` holds the four panes.
"""
