"""Equations, and terms with constraints, whose RSS is evaluated over the rows."""
