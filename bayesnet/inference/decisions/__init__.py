"""Influence diagrams: the best strategy, what it leads to, and what information is worth."""
