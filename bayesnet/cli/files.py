"""The commands `check`, `convert`, `upgrade`, `schema`, `draw` and `explore`."""

import json
import tempfile
import webbrowser
from pathlib import Path
from typing import Any

from bayesnet import formats
from bayesnet.cli import arguments as given
from bayesnet.cli.checks import run_checks
from bayesnet.cli.findings import read_names
from bayesnet.cli.options import Texts, argument, flag, option
from bayesnet.cli.printing import say, size_of
from bayesnet.errors import ModelError, warn
from bayesnet.language.keys import FORMAT
from bayesnet.model.model import Model


def check(net: given.Net) -> None:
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


def convert(
    net: given.Net,
    out: Path = argument("The file to write, in its suffix's format.", callback=given.writable),
) -> None:
    """Write a network in another format."""
    net.load().save(out)
    say(f"Wrote {out}")


def upgrade(
    files: list[Path] = argument("YAML files to rewrite.", metavar="FILE..."),
    encoding: str | None = given.encoding_of("--encoding", "the files"),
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


def draw(
    net: given.NetAndFindings,
    out: Path | None = given.output("An .svg, .png, .pdf or .dot file; else DOT is printed."),
    marginals: bool = flag("--marginals", "Show the bars, though nothing is observed."),
    expand: bool = flag("--expand", "Draw each plate's instances."),
    tables: bool = flag("--tables", "Show the tables."),
    around: Texts = option("--around X", "Draw only these variables and their neighbours."),
    depth: int | None = option("--depth N", "How many arcs --around reaches: 1.", min=0),
) -> None:
    """Draw a network; with evidence, its posteriors too."""
    network, findings = net.load_with_evidence()
    evidence = findings if net.findings or marginals else None
    if marginals and network.plates and not expand:
        warn("--marginals gives bars only to the variables outside the plates. Add --expand")
    part: dict[str, Any] = {"around": read_names(network, around), "depth": depth}
    if out is None:
        print(network.to_graphviz(evidence, expand, tables=tables, **part).source, end="")
        return
    network.draw(out, evidence, expand, tables=tables, **part)
    say(f"Wrote {out}")


def explore(
    net: given.NetAndFindings,
    out: Path | None = given.output("The .html file to write; else a browser opens the page."),
) -> None:
    """Make one HTML page on which anyone can click findings."""
    network, evidence = net.load_with_evidence()
    page = network.explore(out, evidence)
    if out is not None:
        say(f"Wrote {out}")
        return
    # The file outlives the command, since the browser reads it later.
    with tempfile.NamedTemporaryFile(prefix="bayesnet-", suffix=".html", delete=False) as file:
        file.write(page.html.encode())
    say(f"Wrote {file.name}")
    if not webbrowser.open(Path(file.name).as_uri()):
        say("No browser was found to open it")


def schema() -> None:
    """Print a JSON Schema of the YAML format, for editors."""
    from bayesnet.language import schema

    print(json.dumps(schema.schema(), indent=2))
