"""The library of named curves."""
