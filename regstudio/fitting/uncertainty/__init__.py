"""The covariance of the estimates, from the objective's curvature at its minimum.

The classical covariance trusts the family's account of the noise: it is σ²(JᵀWJ)⁻¹, or the inverse
of the observed information. The sandwich takes the noise from each row's own score instead.
"""
