"""From the bytes of a file to the cells of the table in it. `data.readers` is the way in.

A source is opened by what it holds (`sources`). A format that names its columns gives a table at
once (`prism`, `typed`). Any other becomes UTF-8 text, a workbook's sheet too (`workbooks`).

Each of the text's first rows is reduced to a pattern, one letter a cell (`patterns`), and runs of
like patterns show the separator, the header and the first row of data (`layout`). The rest is then
read under that layout (`delimited`), and the lines that are left out are reported in notes
(`skipped`).

Where that guess is wrong, the user points: at one of the tables in the text (`listing`), or at a
range. The text is cut down to those cells and read in the same way (`pointing`).
"""
