"""The commands `check`, `convert`, `upgrade` and `schema`."""

import json
from pathlib import Path

from bayesnet import BayesianNetwork, BayesNetError, ModelError, formats
from bayesnet.base.text import counted, quoted
from bayesnet.cli.net_file import Net
from bayesnet.cli.options import argument, encoding_of, writable
from bayesnet.cli.printing import say, size_of
from bayesnet.language.keys import FORMAT
from bayesnet.model.located import place_of
from bayesnet.model.model import Model


def check(net: Net) -> None:
    """Read a network, report its first fault or its size, and run its checks."""
    network = net.load()
    say(f"{net.name} is a valid network: {size_of(network)}")
    _say_what_waits(network._model)
    run_checks(network)


def _say_what_waits(model: Model) -> None:
    try:
        model.check_numbers()
    except ModelError as waiting:
        say(f"Some questions must wait: {waiting}")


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


def convert(
    net: Net, out: Path = argument("The file to write, in its suffix's format.", callback=writable)
) -> None:
    """Write a network in another format."""
    net.load().save(out)
    say(f"Wrote {out}")


def upgrade(
    files: list[Path] = argument("YAML files to rewrite.", metavar="FILE..."),
    encoding: str | None = encoding_of("--encoding", "the files"),
) -> None:
    """Bring files that an earlier release saved to today's format, with the meaning they had."""
    from bayesnet.cli.upgrading import upgraded

    models = {path: formats.load(path, encoding=encoding) for path in files}
    for path, model in models.items():
        if model.source is None or model.source.format == FORMAT:
            say(f"{path} needs no upgrade")
            _say_what_waits(model)
            continue
        changed, added = upgraded(model)
        formats.save(changed, path)
        say(f"Upgraded {path} to format {FORMAT}")
        for line in added:
            say(f"  {line}")


def schema() -> None:
    """Print a JSON Schema of the YAML format, for editors."""
    from bayesnet.language import schema

    print(json.dumps(schema.schema(), indent=2))
