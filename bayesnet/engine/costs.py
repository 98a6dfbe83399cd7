"""How much planning a request is worth."""

CHEAP_OPERATIONS = 1e6
"""A plan of no more multiplications is run as it is, and on one thread."""
