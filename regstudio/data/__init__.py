"""Tables, and reading them from files as people save them.

A `Table` is immutable, and each of its columns is an array of floats: a text is an index into the
column's levels, a date is a number of seconds, and NaN is a missing cell. `readers` makes a table
from files or a paste, `frames` from pandas, and `cells` edits one. What a reader skips or
reinterprets it reports in a note, and where a file is ambiguous it asks.
"""
