"""`formula`: a small part of Python's expressions, worked out over the parents' states and numbers.

`syntax` reads the text as a `tree`. `terms` and `results` bind that to the variables, so that all
its parts are numbers, and `evaluation` works it out over a grid. From that, `tabulation` makes a
table. A formula that reads numbers has none, and `splitting` makes `steps` of it.
"""

from bayesnet.rules.formula.rule import Formula

__all__ = ["Formula"]
