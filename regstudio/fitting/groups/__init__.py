"""One model fitted to each level of a column."""
