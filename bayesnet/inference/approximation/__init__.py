"""Estimates by importance sampling, for networks that are too dense for elimination.

`factor_graph` states the unnormalised posterior as a product of `factors`, and passes loopy
messages among them. `proposal` draws rows near the posterior, and `estimate` weighs them, which
corrects whatever the messages got wrong.
"""
