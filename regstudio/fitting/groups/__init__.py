"""One model fitted to each level of a column.

With nothing shared, each group is a fit of its own, with its own noise and its own failure.
Sharing makes one joint fit, whose predictors give each group its own copy of the other parameters.

Many groups are fitted in stacks (`stacked`, `stack_report`), and many that share parameters block
by block (`many`, `profiled`). Both are shortcuts to what the general code would give, and leave to
it whatever they cannot vouch for.
"""
