"""Chains and other plates, with data in runs of any length.

`trellis` goes step by step along a chain, and `unrolled` resizes the network to each run, which
suits every model. `filtering` and `growing` follow a chain as its readings arrive.
"""
