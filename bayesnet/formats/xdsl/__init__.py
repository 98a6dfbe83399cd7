"""GeNIe's XDSL."""

from bayesnet.formats.xdsl.reader import read
from bayesnet.formats.xdsl.writer import write

__all__ = ["read", "write"]
