"""A difference or a ratio of two numbers, where one is worked out from the other.

Cells know nothing of how two numbers move together within them. So if B is A + Z, B − A is taken
from A and Z. If B is drawn around A, its normal score becomes such a Z.
"""

from bayesnet.base.text import printable
from bayesnet.errors import ModelError
from bayesnet.inference.refinement.graph import Graph, Node
from bayesnet.model.graphs import with_ancestors
from bayesnet.rules.formula.steps import Input, Step
from bayesnet.rules.formula.tree import Term, constant


def resolved(graph: Graph) -> Graph:
    """The graph, changed in place. It serves for sums over cells, and not for drawing rows."""
    pairs = [(node, name) for node in graph.nodes for name in _derived(node)]
    for node in graph.nodes:
        _check_ties(graph, node)
    informed = with_ancestors(graph.known.nodes, graph.numbers.parents.__getitem__) if pairs else {}
    for node, name in pairs:
        inner = node.numbers[name]
        bins = graph.numbers.variables[inner.owner].scale.bins
        # Evidence may pin a drawn number down far more finely than its parent and its score.
        is_loose = inner.owner not in informed and not (bins and bins.range)
        if inner.step.tree.op == "normal" and is_loose and len(inner.free) == 1:
            _draw_by_score(graph, inner)
        if not inner.step.tree.draws and len((node.free | inner.free) - {inner}) <= 2:
            _substitute(node, name)
    return graph


def _derived(node: Node) -> list[Input]:
    """The input that is worked out from the other, if the node sets the two against each other."""
    free, step = node.free, node.step
    if not step.contrasts or step.draws or len(free) != 2:
        return []
    return [
        name
        for name, inner in node.numbers.items()
        if inner in free
        and inner.free & free
        and not (inner.part or inner.step.rounds or (inner.states and node.states))
        and inner not in node.breaks
    ]


def _check_ties(graph: Graph, node: Node) -> None:
    """Cells cannot tell whether max(A, B) is A, or only near it."""
    tree, free = node.step.tree, node.free
    is_difference = node.part and tree.op == "-" and all(side.op == "read" for side in tree.parts)
    if node.fine or node.whole or len(free) != 2 or not is_difference:
        return
    if set.intersection(*map(_choices, free)):
        chooser = node.numbers[direct[0]] if (direct := _derived(node)) else None
        if chooser is None or (len(chooser.free) > 1 and not chooser.states):
            raise ModelError(
                f"{printable(graph.numbers.name(node.owner))} compares two numbers of which one "
                "may be the very other. Compare those among which it chooses: in place of "
                "max(A, B) == A, write A >= B"
            )


def _choices(number: Node) -> set[Node]:
    """The numbers that it may be: itself, and all among which `min`, `max` and `if` choose."""
    return set(with_ancestors([number], lambda n: [n.numbers[each] for each in n.step.choices]))


def _draw_by_score(graph: Graph, node: Node) -> None:
    step = Step(Term("normal", (constant(0.0), constant(1.0))))
    score = Node(graph.size, node.owner, (node.key, "score"), step, part=True, fine=True)
    graph.size += 1
    graph.nodes.insert(0, score)
    graph.hidden.insert(0, score)
    node.step = Step(Term("normal at a score", (*node.step.tree.parts, Term("read", name=step))))
    node.numbers = {**node.numbers, step: score}


def _substitute(node: Node, name: Input) -> None:
    """Let the node read what this input reads, and work the input out itself."""
    outer, inner = node.step, node.numbers.pop(name)
    names = {number: each for each, number in node.numbers.items()}
    renamed = {each: names.get(number, number) for each, number in inner.numbers.items()}
    node.numbers |= {renamed[each]: number for each, number in inner.numbers.items()}
    node.states = node.states | inner.states
    own = inner.step.tree.renamed("read", renamed)
    tree = outer.tree.with_words(lambda word: own if word == Term("read", name=name) else word)
    node.step = Step(tree, outer.results, rounds=outer.rounds)
    node.step.curves = outer.curves  # though it may name a number twice, as A + Z - A does
