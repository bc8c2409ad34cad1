"""Draws data sets from a known truth and refits them, to show why the statistics hold."""
