"""Hugin's NET language, as Hugin, GeNIe, SamIam and bnlearn write it."""

from bayesnet.formats.hugin.reader import read
from bayesnet.formats.hugin.writer import write

__all__ = ["read", "write"]
