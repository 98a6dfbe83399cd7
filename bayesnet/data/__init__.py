"""Rows of data: what their columns hold, and their cells as codes of states."""
