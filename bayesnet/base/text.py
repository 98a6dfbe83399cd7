"""Wording shared by messages and printed tables."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

NO_MATHJAX = "tex2jax_ignore mathjax_ignore"  # or a notebook reads $…$ as mathematics
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """The text with its control characters spelled out, so that a terminal cannot obey them."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def inert(text: object) -> str:
    """The text as HTML that shows it as typed."""
    import html  # with its table of entities, which would slow every start

    return html.escape(printable(text))


def quoted(text: object) -> str:
    """A user's text in quotes, cut to a length that suits a message."""
    whole = str(text)
    return f'"{printable(whole[:80])}{"…" if len(whole) > 80 else ""}"'


def with_state(name: str, state: str) -> str:
    """`Rain=yes`, or `Heat > 80` where a comparison stands in for the state."""
    return f"{name} {state}" if re.match(r"[<>!=]=? ", state) else f"{name}={state}"


def listing(names: Iterable[object], most: int = 12) -> str:
    """The names separated by commas, and a count of those past the first `most`."""
    every = list(names)
    shown = ", ".join(printable(name) for name in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def nearest(name: object, options: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The option spelled most like the name, if any is close."""
    by_fold = {option.casefold(): option for option in islice(options, 20_000)}
    import difflib  # only an error needs it

    close = difflib.get_close_matches(str(name)[:200].casefold(), by_fold, n=1, cutoff=cutoff)
    return by_fold[close[0]] if close else None


def suggestion(name: object, options: Iterable[str]) -> str:
    """' Did you mean "x"?', or nothing."""
    close = nearest(name, options)
    return "" if close is None else f" Did you mean {quoted(close)}?"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 row', '2 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def and_more(hidden: int, noun: str, tail: str = "") -> str:
    """'… and 2 more rows', or nothing."""
    return f"… and {counted(hidden, f'more {noun}')}{tail}" if hidden > 0 else ""


def amount(utility: float) -> str:
    """Six digits of a utility, or all that stand before its point."""
    return f"{utility:z.0f}" if 1e5 <= abs(utility) < 1e15 else f"{utility:z.6g}"


def byte_size(size: float) -> str:
    """A number of bytes in the unit that suits it."""
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} PiB"


def width(text: str) -> int:
    """The columns that the text takes in a terminal."""
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells as lines of left-aligned columns."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(c + " " * (w - width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )


class Report(NamedTuple):
    """A title, a table with its header first, and lines under it. Any of them may be empty."""

    title: str
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()

    def as_text(self, indent: str = "  ") -> str:
        body = filter(None, [*aligned(self.rows).split("\n"), *map(printable, self.notes)])
        return "\n".join(filter(None, [printable(self.title), *(indent + line for line in body)]))

    def as_html(self) -> str:
        def line(tag: str, row: Sequence[str], span: str = "") -> str:
            return f"<tr>{''.join(f'<{tag}{span}>{inert(cell)}</{tag}>' for cell in row)}</tr>"

        if not self.rows:
            return f'<p class="{NO_MATHJAX}">{inert(self.title)}</p>'
        header, *rows = self.rows
        lines = [line("td", row) for row in rows]
        lines += [line("td", [note], f' colspan="{len(header)}"') for note in self.notes if note]
        return (
            f'<table class="{NO_MATHJAX}"><caption>{inert(self.title)}</caption>'
            f"<thead>{line('th', header)}</thead><tbody>{''.join(lines)}</tbody></table>"
        )
