"""One model fitted to each level of a column.

With nothing shared, each group is a fit of its own, with its own noise and its own failure.
Sharing makes one joint fit, whose predictors give each group its own copy of the other parameters.
"""
