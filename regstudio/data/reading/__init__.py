"""From the bytes of a file to the cells of the table in it. `data.readers` is the way in.

Every source first becomes UTF-8 text (`sources`). Each of its first rows is reduced to a pattern,
one letter a cell (`patterns`), and runs of like patterns show the separator, the header and the
first row of data (`layout`). The rest is then read under that layout (`delimited`), and the lines
that are left out are reported in notes (`skipped`).
"""
