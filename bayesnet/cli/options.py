"""Declaring arguments and options to Typer, and those that several commands share.

A default of `...` makes one required. Options that go together are declared once, as a dataclass,
which a command takes whole.
"""

import errno
import os
import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any

import typer

import bayesnet
from bayesnet.base.text import quoted
from bayesnet.errors import BayesNetError, Place

Texts = list[str] | None
_UNITS = {None: 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def argument(help: str, default: Any = ..., **settings: Any) -> Any:
    return typer.Argument(default, help=help, **settings)


def option(usage: str, help: str, default: Any = None, **settings: Any) -> Any:
    """`usage` has the option's names, and then any word for its value: `--evidence -e X=x`."""
    names = [word for word in usage.split() if word.startswith("-")]
    metavar = " ".join(usage.split()[len(names) :]) or None
    return typer.Option(default, *names, metavar=metavar, help=help, **settings)


def flag(name: str, help: str) -> Any:
    return option(name, help, False)


def repeated(usage: str, help: str) -> Any:
    return option(usage, f"{help} May be repeated.")


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each field of its dataclasses."""
    groups: dict[str, Any] = {}
    own: list[Parameter] = []
    shared: list[Parameter] = []  # listed last in the help
    for parameter in signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            for field in signature(groups[parameter.name]).parameters.values():
                (own if field.default.default is ... else shared).append(field)
        else:
            own.append(parameter)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    flat = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in own + shared]
    run.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def _allow_operations(context: typer.Context, operations: float) -> float:
    """The limit holds for as long as the command runs."""
    context.with_resource(bayesnet.resources(operations=operations))
    return operations


def _known_encoding(name: str | None) -> str | None:
    try:
        "".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise typer.BadParameter(f"{quoted(name)} is unknown. Try cp1252, utf-16 or gbk") from None
    return name


def _bytes(size: str) -> float:
    """`500MB` or `8GiB` in bytes. The units are powers of 1,024, however they are spelled."""
    found = re.fullmatch(r"(\d+\.?\d*(?:e\d{1,2})?) ?(?:([kmgt])i?)?b?", size.strip().lower())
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
KEEP_CASE = option("--keep-case/--ignore-case", "Aa and aa: two values, or one.")
SKIP_UNKNOWN = flag("--skip-unknown", "Take a value that is no state as empty.")
IGNORED = repeated("--ignore COLUMN", "Leave a column out.")
WEIGHTS = option("--weights COLUMN", "The column of the rows' weights.")
MAX_MEMORY = option("--max-memory SIZE", "The most that a query may take.", "4GiB", parser=_bytes)
MAX_OPERATIONS = option(
    "--max-operations N",
    "The most multiplications for a query that passes --max-memory.",
    "1e11",
    callback=_allow_operations,
)
