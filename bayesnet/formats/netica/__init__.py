"""Netica's DNE, or DNET-1."""

from bayesnet.formats.netica.reader import read
from bayesnet.formats.netica.writer import write

__all__ = ["read", "write"]
