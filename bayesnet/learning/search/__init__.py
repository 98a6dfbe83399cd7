"""The search for arcs, over codes alone. Variables are numbered, and a graph lists their parents.

`stages` runs the search on ever more rows, within the `constraints`: the `exact` one where the
variables are few, and otherwise the native search over orders. `gaps` draws the empty cells.
"""
