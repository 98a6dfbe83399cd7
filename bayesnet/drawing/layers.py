"""The layers, from the top down, in which a picture's variables will lie."""

from bayesnet.drawing.figures import Figure
from bayesnet.model.cycles import same_step_order
from bayesnet.model.graphs import layers_of
from bayesnet.model.model import Model


def of_nodes(figure: Figure, model: Model) -> list[int]:
    """Each node's layer, which is that of its variable.

    An arc from a previous step is left out if its parent comes later, since it may close a loop.
    """
    position = {name: i for i, name in enumerate(same_step_order(model.variables))}
    graph = [
        [position[p.name] for p in model.variables[name].parents if position[p.name] < own]
        for name, own in position.items()
    ]
    layer = layers_of(graph)
    return [layer[position[node.variable.name]] for node in figure.nodes]
