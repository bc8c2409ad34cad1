"""Families: how a response scatters, given the scores of its row.

A family's log-likelihood is an expression, so its derivatives are exact and need no code.
The deviance follows from that expression too. Whatever else depends on the family is a method of
it, so no other package asks which family it has.
"""
