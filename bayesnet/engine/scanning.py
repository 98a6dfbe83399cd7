"""The native scanner of plain BIF, which `formats` reaches through the engine."""

from _bayesnet_native import scan_bif

__all__ = ["scan_bif"]
