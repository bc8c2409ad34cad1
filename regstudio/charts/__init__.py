"""Plots as plain data. Each is a pure function of a fit, and draws nothing."""
