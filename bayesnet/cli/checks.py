"""The checks that a network declares, which the command `check` runs."""

from bayesnet import BayesianNetwork, BayesNetError
from bayesnet.base.text import counted, quoted
from bayesnet.cli.printing import say
from bayesnet.errors import ModelError
from bayesnet.model.located import place_of


def run_checks(network: BayesianNetwork) -> None:
    """Print how each of the network's checks comes out. It is an error if any fails."""
    failed = []
    for check in network._model.checks:
        try:
            holds, answers = _outcome(network, check)
        except BayesNetError as error:
            cause = f"the check {quoted(check)}: {error.cause}"
            raise ModelError(cause, place=place_of(check), remedy=error.remedy) from None
        found = ", ".join(f"{question} = {x:.6g}" for question, x in answers.items())
        say(f"  {'ok    ' if holds else 'FAILED'}  {check}" + (f"    ({found})" if found else ""))
        failed += [] if holds else [check]
    if failed:
        cause = f"{len(failed)} of {counted(len(network._model.checks), 'check')} failed"
        raise ModelError(cause, place=place_of(*failed))


def _outcome(network: BayesianNetwork, check: str) -> tuple[bool, dict[str, float]]:
    """Whether it holds, and the answer to each question in it. The rest is arithmetic."""
    from bayesnet.editing.checks import with_questions
    from bayesnet.rules import arithmetic
    from bayesnet.rules.formula.syntax import spell_variable
    from bayesnet.variation.answers import single

    def asked(question: str) -> str:
        answers[question] = single(network.ask(question))
        return spell_variable(question, "")

    answers: dict[str, float] = {}
    text = with_questions(check, asked)
    with arithmetic.placed(text, "it cannot be read", None):
        if not arithmetic.parsed(text.strip()).tree.is_truth:
            raise ModelError("a check is a comparison, such as P(Pump=failed) < 0.1")
        return bool(arithmetic.evaluated(text, network.parameters | answers)), answers
