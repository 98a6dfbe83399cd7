"""Edits. Each takes a model and returns another, so a refused one changes nothing."""
