"""Icons, the style sheet, templates and example data."""
