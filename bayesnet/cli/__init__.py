"""The `bayesnet` command. Only the commands that read or write a table load pandas."""

import errno
import io
import os
import stat
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import typer

import bayesnet
from bayesnet.base.text import printable
from bayesnet.cli import asking, classifying, deciding, files, learning, pictures, predicting
from bayesnet.cli.options import flag, spread
from bayesnet.errors import BayesNetError, BayesNetWarning, Message

_INTERRUPTED = 130
# Typer exports no name for this class, and its home differs between Typer's versions.
_UsageError: Any = typer.BadParameter.__base__

_app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_QUESTIONS = asking.query, asking.diagnose, asking.faults, deciding.decide, deciding.whatif
_FILES = files.check, files.schema, files.convert, files.upgrade, pictures.draw, pictures.explore
_ROWS = predicting.predict, predicting.sample, learning.fit, learning.learn, learning.effect
for _command in (*_QUESTIONS, *_FILES, *_ROWS, classifying.classify):
    _app.command()(spread(_command))
_plot = typer.Typer(
    help="Plot a number, what an answer depends on, or a chain over time.", rich_markup_mode=None
)
for _kind in pictures.tornado, pictures.over_time, pictures.distribution:
    _plot.command()(spread(_kind))
_app.add_typer(_plot, name="plot")


@_app.callback(invoke_without_command=True)
def _root(context: typer.Context, version: bool = flag("--version", "Print the version.")) -> None:
    """Ask, draw and learn discrete Bayesian networks.

    To begin: bayesnet query sprinkler "P(Rain | GrassWet=yes)"
    """
    if version or context.invoked_subcommand is None:
        print(f"bayesnet {bayesnet.__version__}" if version else context.get_help())
        raise typer.Exit


_run = typer.main.get_command(_app)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status. A user's mistake is one line, and status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    os.environ.setdefault("MPLBACKEND", "agg")  # plots go to files, so they need no window
    report_once = cache(_report)
    try:
        with warnings.catch_warnings(action="always", category=BayesNetWarning):
            warnings.showwarning = lambda found, *_, **__: report_once("warning", _worded(found))
            status = _run(arguments, prog_name="bayesnet", standalone_mode=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (BayesNetError, OSError, MemoryError, _UsageError) as error:
        if _is_closed_pipe(error):
            # Python flushes once more as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            _report("error", _worded(error))
        return 1
    return status or 0


def _is_closed_pipe(error: Exception) -> bool:
    """Windows calls it an invalid argument, as it does a file's name that it does not allow."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)


def _worded(problem: Any) -> str:
    """An error or a warning, with its cure in the command's own terms."""
    if isinstance(problem, _UsageError):
        command = problem.ctx.command_path if problem.ctx else "bayesnet"
        return f"{' '.join(problem.format_message().split())} (see {command} --help)"
    if isinstance(problem, MemoryError):
        return "the machine has too little memory for this"
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    return problem._in_shell() if isinstance(problem, Message) else str(problem)


def _report(kind: str, message: str) -> None:
    print(f"{kind}: {printable(message)}", file=sys.stderr)
