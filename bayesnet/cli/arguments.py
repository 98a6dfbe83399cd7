"""The arguments that several commands share, and reading them."""

import errno
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError, formats
from bayesnet.base.limits import OPERATIONS, QUERY_BYTES
from bayesnet.base.text import listing, quoted, suggestion
from bayesnet.cli.findings import read_evidence, split_settings
from bayesnet.cli.options import Texts, argument, flag, option, repeated
from bayesnet.errors import Place
from bayesnet.model.variable import Variable

_UNITS = {None: 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def _allow_operations(context: typer.Context, operations: float) -> float:
    """The limit holds for as long as the command runs."""
    if not operations > 0:
        raise typer.BadParameter("give a number above 0, such as 1e12")
    context.with_resource(bayesnet.resources(operations=operations))
    return operations


def _known_encoding(name: str | None) -> str | None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise typer.BadParameter(f"{quoted(name)} is unknown. Try cp1252, utf-16 or gbk") from None
    return name


def _bytes(size: str | float) -> float:
    """`500MB` or `8GiB` in bytes. The units are powers of 1,024, however they are spelled."""
    found = re.fullmatch(r"(\d+\.?\d*(?:e\d{1,2})?) ?(?:([kmgt])i?)?b?", str(size).strip().lower())
    if found is None:
        raise typer.BadParameter(f"write a size, such as 500MiB or 8GiB, not {quoted(size)}")
    return float(found[1]) * _UNITS[found[2]]


def writable(path: Path | None) -> Path | None:
    """Refuse now, not after long work, an output that has no place to go."""
    if path and path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path and not path.parent.is_dir():
        raise BayesNetError(f"there is no folder {path.parent}", place=Place(str(path)))
    return path


def output(help: str, default: Any = None, check: Callable[[Any], Any] = writable) -> Any:
    return option("--out -o", help, default, callback=check)


def encoding_of(name: str, what: str, default: str | None = None) -> Any:
    purpose = f"The encoding of {what}, if it is not UTF-8."
    return option(f"{name} NAME", purpose, default, callback=_known_encoding)


def seed(default: int | None) -> Any:
    return option("--seed N", "Fix the random numbers.", default, min=0)


JSON = flag("--json", "Print JSON, with every digit.")
MAX_MEMORY = option(
    "--max-memory SIZE",
    "The most that a query may take.",
    QUERY_BYTES,
    parser=_bytes,
    show_default="4GiB",
)
MAX_OPERATIONS = option(
    "--max-operations N",
    "The most multiplications for a query that passes --max-memory.",
    OPERATIONS,
    callback=_allow_operations,
    show_default="1e11",
)


@dataclass
class Net:
    """The network that a command works on."""

    name: str = argument("A network's file, or an example's name.", metavar="NET")
    plates: Texts = option("--plate NAME=SIZE", "Resize a plate, or name its members: NAME=a,b,c.")
    settings: Texts = repeated("--set NAME=VALUE", "Give a parameter another value.")
    net_encoding: str | None = encoding_of("--encoding", "the network's file")

    def load(self) -> BayesianNetwork:
        network = self._as_saved()
        values = named_values(network, "--set", self.settings)
        return network.with_parameters(values) if values else network

    def _as_saved(self) -> BayesianNetwork:
        """The network in the file, or else the example of that name."""
        name, path = self.name, Path(self.name)
        sizes = dict(_plate(part) for text in self.plates or () for part in split_settings(text))
        if path.is_file() or path.suffix or path.name != name:
            return bayesnet.load(path, plates=sizes or None, encoding=self.net_encoding)
        examples = formats.example_names()
        if name not in examples:
            raise BayesNetError(
                f"there is no file or example named {quoted(name)}.{suggestion(name, examples)} "
                f"The examples: {listing(examples, len(examples))}"
            )
        return bayesnet.example(name, plates=sizes or None)


@dataclass
class NetBesideTable(Net):
    """The network of a command whose --encoding is that of a table."""

    net_encoding: str | None = encoding_of("--net-encoding", "the network's file")


@dataclass
class NetAndFindings(Net):
    findings: Texts = repeated("--evidence -e X=x", "A finding; X=a,b,c for a plate.")

    def load_with_evidence(self) -> tuple[BayesianNetwork, dict[str, Any]]:
        network = self.load()
        return network, read_evidence(network, self.findings)


def named_values(network: BayesianNetwork, usage: str, texts: Texts) -> dict[str, str]:
    """What follows each `NAME=`, by the parameter that it names."""
    values = {}
    for setting in (part for text in texts or () for part in split_settings(text)):
        name, _, value = (part.strip() for part in setting.partition("="))
        if not value or name in values:
            cure = "name each parameter once, with a value, as in rate=2e-5"
            raise BayesNetError(f"{usage} {quoted(setting)}: {cure}")
        network._model.check_parameter(name)
        values[name] = value
    return values


def _plate(text: str) -> tuple[str, str | list[str]]:
    name, equals, members = (part.strip() for part in text.partition("="))
    if not (equals and members):
        cure = "write a size or members, as in student=500 or course=algebra,logic"
        raise BayesNetError(f"--plate {quoted(text)}: {cure}")
    is_size = re.fullmatch(r"[-+]?[\d._]+(e\d+)?|[1-9]\d{0,2}(,000)+", members)
    return name, members.replace(",", "") if is_size else members.removesuffix(",").split(",")


def columns_of(network: BayesianNetwork) -> dict[str, Variable]:
    """The names that a wide table's columns may have, and the variable that each stands for."""
    expansion = network._expansion()
    return dict(zip(expansion.names, expansion.variables, strict=True))
