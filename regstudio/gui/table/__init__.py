"""The data table, and the forms that reshape it."""
