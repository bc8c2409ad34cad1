"""What a model says about a table, apart from how it is fitted."""
