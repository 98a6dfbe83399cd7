"""Exact inference in three parts: a request, the plan for it, and a run of that plan.

This is the only package that imports the native module.
"""

from bayesnet.engine.engine import Engine
from bayesnet.engine.limits import MORE_MEMORY, too_large
from bayesnet.engine.plan import Plan, plan
from bayesnet.engine.request import Finding, Goal, Request
from bayesnet.engine.run import Run, run

__all__ = [
    "MORE_MEMORY",
    "Engine",
    "Finding",
    "Goal",
    "Plan",
    "Request",
    "Run",
    "plan",
    "run",
    "too_large",
]
