"""Estimates by importance sampling, for networks that are too dense for elimination.

`posterior` states the unnormalised posterior as a product of `factors`. `propagation` passes loopy
messages among them. `proposal` draws each variable given those already drawn, with the messages
standing in for the rest (a twisted proposal: Lindsten, Helske and Vihola, 2018). `estimate` weighs
the rows, which corrects whatever the messages got wrong.
"""

from bayesnet.inference.approximation.estimate import approximate

__all__ = ["approximate"]
