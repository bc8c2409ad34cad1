"""Functions of the parameters that give one value for each row, with exact derivatives.

A predictor is such a function: X·θ for terms, f(x; θ) for an equation, or a constant.
A link or a log-likelihood is a function of the predictors' scores, so it is one too.

θ is `[..., parameter]`, which is one set of parameters or a stack of them.
Every result has the leading axes of θ, so one evaluation serves one fit or many.
"""
