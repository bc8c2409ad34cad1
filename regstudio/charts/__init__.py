"""Plots as plain data: each is a pure function of a fit, and draws nothing.

A `Chart` is two axes and a tuple of layers, which the window and the exports both render. A
`ChartAnimation` maps a position along the optimizer's trace to a chart, so playing a fit back is
calling a function. A large sample is drawn as a subsample, and a `DensitySource` reaches all of its
rows in blocks.

Start at `registry`, which lists every plot and prepares one for a fit.
"""
