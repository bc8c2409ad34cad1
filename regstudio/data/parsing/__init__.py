"""From the text of cells to numbers, dates and levels.

A cell alone may be ambiguous, as 1,234 and 01/02/2024 are. So a `Draft` parses each distinct text
of a column in every way: with both decimal marks, and in all orders of day, month and year.
`Conventions` then chooses by the evidence of the whole table, and asks where there is none.
"""
