"""One HTML file that answers in the browser. Python plans and lays out; `web/` holds the rest."""

import html
import json
import os
import re
from collections.abc import Mapping
from graphlib import TopologicalSorter
from pathlib import Path
from string import Template

from bayesnet.base.files import replacing
from bayesnet.base.text import byte_size, listing, printable, quoted
from bayesnet.engine import Engine
from bayesnet.errors import BayesNetError
from bayesnet.explorer.contents import contents
from bayesnet.inference.evidence import Evidence
from bayesnet.model.model import Model

_WEB = Path(__file__).with_name("web")
_STYLES = ("page.css", "cards.css", "panels.css")
_IMPORT = re.compile(r'^import [^;]* from "\./([\w.]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


class Page:
    """A network that anyone can click. `html` is the whole file, and a notebook shows it."""

    def __init__(self, title: str, text: str) -> None:
        self._title, self.html = title, text

    def __repr__(self) -> str:
        return f"<Page {self._title}: {byte_size(len(self.html.encode()))}>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="{html.escape(self._title)}" sandbox="allow-scripts" '
            'style="width: 100%; height: 640px; border: 1px solid #8885" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def explore(
    model: Model,
    engine: Engine,
    path: str | os.PathLike[str] | None,
    evidence: Evidence | None,
    breaks: Mapping[str, list[float]] = {},
) -> Page:
    """Make the page, and write it if there is a path. The file is replaced only when complete."""
    if path is not None and Path(path).suffix.lower() not in (".html", ".htm"):
        raise BayesNetError(f"a page is an .html file, and {quoted(os.fspath(path))} is not one")
    carried = contents(model, engine, evidence, breaks)
    arcs = carried.pop("arcs")
    data = json.dumps(carried, separators=(",", ":"), allow_nan=False)
    title = _title(engine, path)
    text = Template((_WEB / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        style="\n".join((_WEB / name).read_text("utf-8") for name in _STYLES),
        script=_script(),
        arcs=arcs,
        contents=data.replace("<", r"\u003c"),  # so that users' text cannot end its element
    )
    if path is not None:
        with replacing(path) as scratch:
            scratch.write_bytes(text.encode())
    return Page(title, text)


def _title(engine: Engine, path: str | os.PathLike[str] | None) -> str:
    """A network without a name goes by its page's file, or else by its variables."""
    if engine.model.name not in ("", "unknown"):  # BIF files have to give one, and most give that
        return printable(engine.model.name)
    return listing(engine.model.variables, 3) if path is None else printable(Path(path).stem)


def _script() -> str:
    """The modules as one, each after those that it imports. No two may declare the same name."""
    sources = {path.name: path.read_text("utf-8") for path in sorted(_WEB.glob("*.js"))}
    imports = {name: _IMPORT.findall(source) for name, source in sources.items()}
    joined = "\n".join(sources[name] for name in TopologicalSorter(imports).static_order())
    return _EXPORT.sub("", _IMPORT.sub("", joined))
