"""Links, families and densities: the fits that are more than least squares of the right side."""
