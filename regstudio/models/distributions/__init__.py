"""The distributions that one column can be fitted by, with R's parameters.

A `Distribution` is data. Its log-density is text in the expression language, so it is
differentiated and fitted like a typed likelihood. It also has a CDF, a support, and a function that
guesses starts from the observations. To add one, write an entry in `continuous` or `discrete`.
`registry` lists them all by what is typed after the ~.
"""
