"""What a fit says beyond its estimates: uncertainty, tests and predictions."""
