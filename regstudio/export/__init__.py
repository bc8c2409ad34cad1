"""A result in the forms that leave the program: text, tables, code and figures.

An export is a function from an `ExportSource` to text or bytes, listed in `registry.FORMATS`. The
formats share their parts: `phrasing` puts a result into words, a `Sheet` holds a table both at full
precision and rounded, an `Outline` gathers those for a document, and a `FittedExpression` holds the
model for writing as code. The window shows the same words and sheets.
"""
