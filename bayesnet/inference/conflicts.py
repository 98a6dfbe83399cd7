"""Impossible evidence: finding the findings that are to blame."""

import math
from contextlib import suppress
from itertools import starmap

from bayesnet.base.progress import progress
from bayesnet.base.text import listing
from bayesnet.engine import Engine, Goal, Request, plan, resources, run, simplified
from bayesnet.errors import ImpossibleEvidenceError, TooLargeError
from bayesnet.inference.evidence import Findings, stated

# The search tests sets of findings, and stops once their sizes add up to this.
_BUDGET, _BUDGET_PER_FINDING = 100_000, 20
_OPERATIONS = 3e10  # for all its tests. Fewer findings can leave a far harder problem


def impossible(engine: Engine, findings: Findings) -> ImpossibleEvidenceError:
    """The error for findings of probability 0, naming a minimal set of them that conflict."""
    search = _Search(engine, findings)
    with progress("Finding the conflict", None):
        needed = search.needed([], list(findings), grown=False)
    conflict = dict(findings.only(needed).described(engine))
    names = listing(starmap(stated, conflict.items()), most=30)
    if len(conflict) == 1:
        cause = f"{names} has probability 0. Check it"
    else:
        doubt = "" if search.is_minimal else " (this set may not be minimal)"
        cause = f"{names} cannot hold together{doubt}. Check them"
    return ImpossibleEvidenceError(
        f"the evidence is impossible: {cause}, or the zeros in the tables", conflict=conflict
    )


class _Search:
    """Junker's QuickXplain: halve the suspects, so that few tests find a small conflict."""

    def __init__(self, engine: Engine, findings: Findings) -> None:
        self.engine, self.findings = engine, findings
        self.budget = _BUDGET + _BUDGET_PER_FINDING * len(findings)
        self.operations = _OPERATIONS
        self.is_minimal = True

    def needed(self, base: list[int], suspects: list[int], *, grown: bool) -> list[int]:
        """The suspects without which `base` would be possible. Only a `grown` base needs a test."""
        if self.budget < 0:
            self.is_minimal = False
            return suspects
        if grown and self.conflicting(base):
            return []
        if len(suspects) == 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        of_second = self.needed(base + first, second, grown=True)
        return self.needed(base + of_second, first, grown=bool(of_second)) + of_second

    def conflicting(self, nodes: list[int]) -> bool:
        self.budget -= len(nodes)
        request = Request(Goal.POSTERIOR, self.findings.only(sorted(nodes)))
        chosen = simplified(plan(self.engine, request))
        if chosen.operations < (share := self.operations / 4):
            self.operations -= chosen.operations
            with suppress(TooLargeError), resources(operations=share):
                return run(chosen).log_total == -math.inf
        self.is_minimal = False  # without the others it cannot be decided, so they stay suspects
        return False
