"""The Groups page: a small plot and a row of results for each group, and one group by itself.

`page` follows the result and holds the group in focus. `filters` and `sorting` choose the groups
and their order, and `listing` shows them with their selection.
"""
