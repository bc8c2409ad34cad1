"""The library of named curves.

A `Curve` is data: an equation in x, a function that guesses its starting values, and the quantities
that are derived from its parameters. A guess needs only the parameters that enter nonlinearly, and
usually searches a grid for them (`guessing`). To add a curve, add an entry to its family's
`CURVES`; `registry` lists the families.
"""
