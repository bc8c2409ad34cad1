"""The function that a fit minimizes.

    objective(θ) = data term(θ) + 2N · Σ penalty(θ)

The data term is the RSS under least squares, and −2 log-likelihood otherwise. On that scale a move
of one standard error raises either by the noise's variance, which for a likelihood is 1.

An optimizer walks in `Coordinates` that suit it, and sees the objective scaled to a `Loss`.
The distance to the minimum, and the `Linearization` that gives the covariance, are asked of the
whole objective. So a penalty needs no change anywhere else.
"""
