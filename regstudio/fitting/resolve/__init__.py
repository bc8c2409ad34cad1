"""Turns a request and a table into a `Model`.

This is where the kind of a request is read: the form of its text, its family and its link.
All that comes later asks the model, its family or its predictors what they can do.
"""
