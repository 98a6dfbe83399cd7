"""Exact inference in three parts: a request, the plan for it, and a run of that plan.

This is the only package that imports the native module.
"""

from bayesnet.engine.engine import Engine
from bayesnet.engine.limits import MORE_MEMORY, resources, too_large
from bayesnet.engine.passes import Run
from bayesnet.engine.plan import Plan, plan
from bayesnet.engine.request import Finding, Goal, Request
from bayesnet.engine.run import run
from bayesnet.engine.searching import refined, searched
from bayesnet.engine.simplifying import simplified

__all__ = [
    "MORE_MEMORY",
    "Engine",
    "Finding",
    "Goal",
    "Plan",
    "Request",
    "Run",
    "plan",
    "refined",
    "resources",
    "run",
    "searched",
    "simplified",
    "too_large",
]
