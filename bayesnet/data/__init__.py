"""Rows of data: their files, what their columns hold, and their cells as codes of states."""
