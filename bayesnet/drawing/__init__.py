"""Pictures of a model: what to show (figures), its DOT form (dot), and files (rendering)."""

from bayesnet.drawing.dot import to_graphviz
from bayesnet.drawing.parts import read_part
from bayesnet.drawing.rendering import notebook_svg, render

__all__ = ["notebook_svg", "read_part", "render", "to_graphviz"]
