"""The methods paragraph: how a fit was made, in prose that can be pasted into a paper.

Each module has the sentences on one subject, and yields only those that apply to a fit.
`paragraph.py` puts them in order. A family, a link and an optimizer are named by their own
titles, so a new one needs no sentence here.
"""
