"""Pictures of a model as files or in a notebook: what to show (figures), in DOT form (dot)."""

import os
from pathlib import Path

from bayesnet.base.files import replacing
from bayesnet.base.text import listing, printable, quoted
from bayesnet.compile.expansion import Expansion
from bayesnet.drawing.dot import to_graphviz
from bayesnet.drawing.figures import figure_of
from bayesnet.errors import BayesNetError
from bayesnet.layout.graphviz import Picture, laid_out

__all__ = ["Drawing", "checked_suffix", "figure_of", "notebook_svg", "render", "to_graphviz"]

_TEXT_SUFFIXES = (".dot", ".gv")
_SUFFIXES = (".svg", ".png", ".pdf", *_TEXT_SUFFIXES)
_NOTEBOOK_VARIABLES = 250


def checked_suffix(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise BayesNetError(
            f"{printable(path)}: a picture's format goes by its suffix, and "
            f"{quoted(suffix)} names none. Use one of {listing(_SUFFIXES)}"
        )
    return suffix


class Drawing:
    """A picture that a notebook shows."""

    def __init__(self, svg: str) -> None:
        self._svg = svg

    def __repr__(self) -> str:
        return "<A picture for a notebook. To write it to a file, give draw a path>"

    def _repr_svg_(self) -> str:
        return self._svg


def render(picture: Picture, path: str | os.PathLike[str] | None) -> Drawing | None:
    """Write the format that the suffix names. The file is replaced only when complete."""
    if path is None:
        return Drawing(laid_out(picture, "svg").decode())
    suffix = checked_suffix(path)
    with replacing(path) as scratch:
        as_text = suffix in _TEXT_SUFFIXES
        scratch.write_bytes(picture.source.encode() if as_text else laid_out(picture, suffix[1:]))
    return None


def notebook_svg(expansion: Expansion) -> str | None:
    """The picture, or None where it would be slow or cannot be made. A notebook then shows text."""
    if not 0 < len(expansion.model.variables) <= _NOTEBOOK_VARIABLES:
        return None
    try:
        picture = to_graphviz(figure_of(expansion))
        return None if picture.is_large else laid_out(picture, "svg").decode()
    except BayesNetError:
        return None
