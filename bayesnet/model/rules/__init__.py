"""Rules: what a variable may have in place of a table. A new one is a `Rule`, listed here."""

from bayesnet.model.rules.counting import AllGate, AnyGate, AtLeastGate, Count
from bayesnet.model.rules.formula import Formula
from bayesnet.model.rules.noisy_max import NoisyMax
from bayesnet.model.rules.noisy_or import NoisyOr
from bayesnet.model.rules.ranked import Ranked
from bayesnet.model.rules.rule import Inputs, Rule

__all__ = ["RULES", "Inputs", "Rule"]

RULES: dict[str, type[Rule]] = {
    rule.key: rule
    for rule in (AnyGate, AllGate, AtLeastGate, Count, NoisyOr, NoisyMax, Ranked, Formula)
}
