"""Arithmetic over many rows, which knows nothing of tables or models.

A pass cuts the rows into blocks that fit the cache, and shares the blocks between threads.
The blocks' results are combined in their order, so the digits do not depend on the threads.
A pass can be cancelled between any two blocks.
"""
