"""Strategy, which `decide` returns."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bayesnet.engine import within
from bayesnet.inference.decisions import report
from bayesnet.inference.decisions.buckets import risk_profile
from bayesnet.inference.decisions.following import following
from bayesnet.inference.decisions.solving import Solution
from bayesnet.model.model import Model

if TYPE_CHECKING:
    import pandas as pd

    from bayesnet.inference.tabled import Tabled


class Strategy:
    """The best policy for every decision, and the utility to be expected from following them."""

    def __init__(
        self, solution: Solution, as_network: Callable[[Model], Any], cut: Tabled | None
    ) -> None:
        self._solution, self._as_network, self._cut = solution, as_network, cut

    @property
    def expected_utility(self) -> float:
        return self._solution.expected_utility

    def options(self, decision: str) -> pd.DataFrame:
        """The expected total utility of each option, if the other decisions follow their policies.

        There is a row for each possible combination of what is known and matters.
        """
        import pandas as pd

        advice = report.advice_on(self._solution, self._solution.diagram.decision(decision))
        options = pd.Index(advice.options, name=advice.decision)
        return pd.DataFrame(advice.utilities, index=_index(advice), columns=options)

    def policy(self, decision: str) -> pd.Series:
        """The best option for each row of `options`. Of equally good ones, the first declared."""
        import pandas as pd

        advice = report.advice_on(self._solution, self._solution.diagram.decision(decision))
        return pd.Series(advice.best, index=_index(advice), name=advice.decision)

    @cached_property
    def network(self) -> Any:
        """A BayesianNetwork in which the decisions are variables that follow their policies."""
        model = following(self._solution)
        return self._as_network(self._cut.with_policies(model) if self._cut else model)

    def risk_profile(self) -> pd.Series:
        """The probability of each total utility, from the lowest to the highest."""
        import pandas as pd

        with within(self._solution.max_memory):
            totals, probabilities = risk_profile(self._solution.tree)
        return pd.Series(probabilities, index=pd.Index(totals, name="utility"), name="probability")

    def breakdown(self) -> pd.Series:
        """Each utility's part of the expected total, by its declared name."""
        import pandas as pd

        names = self._solution.diagram.engine.model.utilities
        parts = {name: float(self._solution.expected(name)) for name in names}
        return pd.Series(parts, name="expected").rename_axis("utility")

    def __repr__(self) -> str:
        return report.as_text(self.expected_utility, self._all_advice(), brief=True)

    def _repr_html_(self) -> str:
        return report.as_html(self.expected_utility, self._all_advice())

    def _all_advice(self) -> list[report.Advice]:
        """For each open decision, in the order in which they are made."""
        return [report.advice_on(self._solution, node) for node in self._solution.policies]


def _index(advice: report.Advice) -> pd.Index:
    import pandas as pd

    if len(advice.known) > 1:
        return pd.MultiIndex.from_tuples(advice.rows, names=advice.known)
    if advice.known:
        return pd.Index([state for (state,) in advice.rows], name=advice.known[0])
    return pd.Index(["always"])
