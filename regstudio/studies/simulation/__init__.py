"""Draws data sets from a known truth and refits them, to show why the statistics hold.

A `SimulationPlan` says what to change about a fit: its true values, its rows or its noise.
The `DataGeneratingProcess` draws responses from the fit's family, and knows what theory expects.
The refits are then tallied against the truth, for their bias, variance and coverage.
"""
