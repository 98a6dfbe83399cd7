"""Exact inference in three parts: a request, the plan for it, and a run of that plan.

This is the only package that imports the native module.
"""

from bayesnet.engine.engine import Engine
from bayesnet.engine.limits import MORE_MEMORY, resources, too_large
from bayesnet.engine.passes import Result
from bayesnet.engine.plan import ContractionPlan, plan
from bayesnet.engine.refining import refined, searched
from bayesnet.engine.request import Finding, Goal, Request
from bayesnet.engine.run import run
from bayesnet.engine.simplifying import simplified

__all__ = [
    "MORE_MEMORY",
    "ContractionPlan",
    "Engine",
    "Finding",
    "Goal",
    "Request",
    "Result",
    "plan",
    "refined",
    "resources",
    "run",
    "searched",
    "simplified",
    "too_large",
]
