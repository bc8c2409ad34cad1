"""Terms with no constraints, whose RSS is exactly quadratic."""
