"""What the arcs say of causes, where some variables are hidden and some directions undecided."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

from bayesnet.base.text import listing, printable
from bayesnet.compile.expansion import Expansion
from bayesnet.model.graphs import Graph, children_of, tied_to, with_ancestors

Arc = tuple[int, int]


@dataclass(frozen=True)
class CausalGraph:
    names: Sequence[str]
    parents: Graph
    hidden: Set[int]
    undecided: Set[Arc]

    @classmethod
    def of(cls, expansion: Expansion) -> "CausalGraph":
        nodes = list(enumerate(expansion.variables))
        undecided = {
            (parent, child)
            for child, variable in nodes
            if variable.undecided
            for parent in expansion.parents[child]
            if expansion.variables[parent].name in variable.undecided
            and expansion.instance(parent)[1] == expansion.instance(child)[1]
        }
        return cls(expansion.names, expansion.parents, {n for n, v in nodes if v.hidden}, undecided)

    @cached_property
    def children(self) -> Graph:
        return children_of(self.parents)

    def named(self, nodes: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.names[node] for node in sorted(nodes))

    def ancestors(self, nodes: Iterable[int], within: Set[int] | None = None) -> set[int]:
        """The nodes and their ancestors, by paths whose visible nodes are all `within`."""
        if within is None:
            return set(with_ancestors(nodes, self.parents.__getitem__))
        passable = within | self.hidden
        return set(with_ancestors(nodes, lambda n: (p for p in self.parents[n] if p in passable)))

    def descendants(self, nodes: Iterable[int]) -> set[int]:
        """The nodes and their descendants."""
        return set(with_ancestors(nodes, self.children.__getitem__))

    def cut(self, *, into: Set[int] = frozenset(), out_of: Set[int] = frozenset()) -> "CausalGraph":
        kept = [() if n in into else set(own) - out_of for n, own in enumerate(self.parents)]
        return replace(self, parents=kept)

    def reached(self, starts: Iterable[int], walls: Set[int], among: Set[int]) -> set[int]:
        """Where paths lead in the moral graph of the ancestral set `among`. They end at a wall."""
        return tied_to(starts, ([node, *self.parents[node]] for node in among), walls)

    def separated(self, one: Set[int], other: Set[int], given: Set[int] = frozenset()) -> bool:
        return other.isdisjoint(self.reached(one, given, self.ancestors(one | other | given)))

    def district(self, node: int, within: Set[int]) -> set[int]:
        """The nodes `within` that hidden causes join to this one: its c-component."""
        family = self.ancestors(within, within)

        def joined(each: int) -> list[int]:
            below = self.children[each] if each in self.hidden else ()
            above = (parent for parent in self.parents[each] if parent in self.hidden)
            return [*above, *(child for child in below if child in family)]

        return set(with_ancestors([node], joined)) - self.hidden

    def reductions(self, causes: Set[int], effects: Set[int]) -> Iterator[list[set[int]]]:
        """The steps of Tian and Pearl's algorithm for P(effects | do(causes)).

        Each factor of the answer is that of a district. The visible variables are narrowed down to
        it, in turn to its ancestors and to the district that holds it. A list has those sets, and
        ends with the district itself.
        """
        visible = self.ancestors(effects) - self.hidden
        left = self.ancestors(effects, visible - causes) - self.hidden
        while left:
            goal, steps = self.district(node := min(left), left), [visible]
            while len(steps) < 3 or steps[-1] != steps[-3]:
                steps.append(self.district(node, steps[-1]))
                steps.append(self.ancestors(goal, steps[-1]) - self.hidden)
            yield [*steps, goal]
            left = left - goal

    def confounders(self, causes: Set[int], effects: Set[int]) -> set[int]:
        """The hidden variables that leave P(effects | do(causes)) open, if any do."""
        if not self.ancestors(causes, frozenset()) & self.hidden:
            return set()
        for *_, hedge, goal in self.reductions(causes, effects):
            if hedge != goal:
                above = self.ancestors(hedge & causes, frozenset()) & self.hidden
                return above & self.ancestors(hedge - causes, frozenset()) or above
        return set()

    def swayed(self, causes: Set[int], given: Set[int] = frozenset()) -> dict[int, Arc]:
        """The nodes whose answer under do(causes) turns on an undecided arc, each with that arc.

        This is the Bayes ball, sent out from a cause along each such arc. It may take any other
        undecided arc either way, so long as that makes no collision which the graph lacks.
        """

        def is_open(one: int, other: int) -> bool:
            return (one, other) in self.undecided or (other, one) in self.undecided

        def onward(ball: tuple[int, int, bool]) -> Iterator[tuple[int, int, bool]]:
            before, node, falls = ball
            near = {before, *self.parents[before], *self.children[before]}
            for other in {*self.parents[node], *self.children[node]} - causes:
                either, is_parent = is_open(node, other), other in self.parents[node]
                closes_cycle = (
                    falls and other in self.parents[before] and not is_open(other, before)
                )
                if node not in given and (either or not is_parent) and not closes_cycle:
                    yield node, other, True
                may_be_parent = (not falls or other in near) if either else is_parent
                if may_be_parent and falls == (node in given):
                    yield node, other, False

        arcs = sorted(way for arc in self.undecided for way in (arc, arc[::-1]))
        balls = with_ancestors(
            ((a, b, True) for a, b in arcs if a in causes and b not in causes), onward
        )
        return {ball[1]: start[:2] for ball, start in balls.items() if ball[1] not in given}

    def doubt(self, causes: Set[int], effects: Set[int], given: Set[int] = frozenset()) -> str:
        """Why P(effects | do(causes), given) cannot be told; empty if it can."""
        swayed = self.swayed(causes, given)
        if arcs := [swayed[node] for node in sorted(effects) if node in swayed]:
            one, other = (printable(self.names[end]) for end in arcs[0])
            return f"the arc between {one} and {other}, whose direction is undecided"
        hidden = self.hidden & (causes | given | (effects & self.descendants(causes)))
        if not hidden and self.hidden and (effects := effects - self.hidden - causes):
            for node in sorted(given):  # the second rule of the do-calculus, where it applies
                rest, apart = given - {node}, self.cut(into=causes, out_of={node})
                if apart.separated({node}, effects, causes | rest):
                    causes, given = causes | {node}, rest
            hidden = self.confounders(causes, effects | given)
        return f"the hidden {listing(self.named(hidden))}" if hidden else ""
