"""The distributions that one column can be fitted by, with R's parameters."""
