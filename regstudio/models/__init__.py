"""What a model says about a table, apart from how it is fitted.

The text of a model is parsed into a `Statement`: terms, an equation, or a density.
Its right side becomes predictors, which turn the parameters into scores for each row.
A family turns those scores and the response into a log-likelihood, through a link.
"""
