"""The command `explore`."""

import tempfile
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from bayesnet.cli import arguments as given
from bayesnet.cli.findings import read_evidence
from bayesnet.cli.printing import say


def explore(
    net: given.Net,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The .html file to write; else a browser opens the page."),
    ] = None,
    findings: given.Findings = None,
    plates: given.Plates = None,
    encoding: given.NetEncoding = None,
) -> None:
    """Make one HTML page on which anyone can click findings."""
    given.check_writable(out)
    network = given.load_network(net, plates, encoding)
    page = network.explore(out, read_evidence(network, findings))
    if out is not None:
        say(f"Wrote {out}")
        return
    # The file outlives the command, since the browser reads it later.
    with tempfile.NamedTemporaryFile(prefix="bayesnet-", suffix=".html", delete=False) as file:
        file.write(page.html.encode())
    say(f"Wrote {file.name}")
    if not webbrowser.open(Path(file.name).as_uri()):
        say("No browser was found to open it")
