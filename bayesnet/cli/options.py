"""Declaring a command's arguments and options to Typer. A default of `...` makes one required.

Options that go together are declared once, as a dataclass, which a command takes whole.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

import typer

Texts = list[str] | None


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
