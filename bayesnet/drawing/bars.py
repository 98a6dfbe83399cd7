"""Many distributions as bars, in HTML for a notebook."""

from collections.abc import Mapping
from itertools import islice

from bayesnet.base.text import NO_MATHJAX, and_more, inert
from bayesnet.drawing.labels import percent
from bayesnet.model.distribution import Distribution

_VARIABLES_SHOWN, _STATES_SHOWN = 100, 20
_CARD = "display: inline-table; vertical-align: top; margin: 0 16px 12px 0"


def as_bars(marginals: Mapping[str, Distribution]) -> str:
    cards = "".join(_card(*each) for each in islice(marginals.items(), _VARIABLES_SHOWN))
    more = and_more(len(marginals) - _VARIABLES_SHOWN, "variable")
    return f'<div class="{NO_MATHJAX}">{cards}{more}</div>'


def _card(name: str, marginal: Distribution) -> str:
    rows = "".join(
        f'<tr><td>{inert(state)}</td><td style="width: 80px">'
        f'<div style="width: {80 * p:.1f}px; height: 10px; background: #3d6fa5"></div>'
        f"</td><td>{inert(percent(p))}</td></tr>"
        for state, p in islice(marginal.items(), _STATES_SHOWN)
    )
    if foot := and_more(len(marginal) - _STATES_SHOWN, "state") or marginal._moments():
        rows += f'<tr><td colspan="3">{inert(foot)}</td></tr>'
    return f'<table style="{_CARD}"><tr><th colspan="3">{inert(name)}</th></tr>{rows}</table>'
