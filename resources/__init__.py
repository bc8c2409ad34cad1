"""Icons, the style sheet and example data."""
