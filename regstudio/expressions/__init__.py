"""The one small language of terms, conditions and computed columns. Text is never executed.

Text is split into `tokens`, and the `parser` makes an immutable `tree` of them. Each node knows
where it was typed, so that an error can point there. `evaluate` computes a tree over whole columns,
with their texts, dates and missing cells. For fitting, `derivative` makes the trees of exact
derivatives, and `program` compiles several trees into one list of numpy calls.
"""
