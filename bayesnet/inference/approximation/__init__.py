"""Estimates by importance sampling, for networks that are too dense for elimination.

`posterior` states the unnormalised posterior as a product of `factors`. `propagation` passes loopy
messages among them. `elimination` sums the variables out where small tables allow, and lets the
messages stand in for the rest. `proposal` draws each variable from those sums, given the variables
already drawn. `estimate` weighs the rows, which corrects whatever the messages got wrong.
"""

from bayesnet.inference.approximation.estimate import approximate

__all__ = ["approximate"]
