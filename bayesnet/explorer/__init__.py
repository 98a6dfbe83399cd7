"""One HTML file that answers in the browser. Python plans and lays out; `web/` holds the rest."""

from bayesnet.explorer.page import Page, explore

__all__ = ["Page", "explore"]
