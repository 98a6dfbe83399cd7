# Which tables bear on a utility, given what is known when one decision is made.
#
# What is known shields most of a network. So only the tables that are requisite are planned for,
# and in a chain whose state is observed the past costs nothing (Shachter, 1998: Bayes-ball).


@cython.final
@cython.internal
cdef class BayesBall:
    """The network as seen from decision number `turn`; from before them all if that is -1."""

    cdef Factors factors
    cdef Graph graph
    cdef dict findings
    cdef Pool pool
    cdef int turn
    cdef int* states  # by node: the state of its finding, or -1
    cdef int* known_from  # by node: the first turn that knows its state
    cdef int* seen_from  # by node: the first turn that knows anything of it or of a descendant
    cdef IntList* children  # by node; those that are seen first come first
    cdef Pruned requisite  # what `gather` found: the nodes, and in their notes which are given
    cdef int* gathered_in  # by node: the last call of `gather` that met it
    cdef int gatherings

    cdef int start(self, Diagram diagram, dict findings) except -1:
        self.factors, self.graph, self.findings = diagram.factors, diagram.factors.graph, findings
        self.pool = new_pool()
        cdef int nodes = self.graph.nodes, node
        self.states, self.gathered_in = self.pool.integers(nodes, -1), self.pool.integers(nodes, 0)
        self.known_from = <int*>self.pool.copy(diagram.known_from, nodes, sizeof(int))
        self.seen_from = <int*>self.pool.copy(diagram.known_from, nodes, sizeof(int))
        for name, finding in findings.items():
            node = self.graph.checked_node(name)
            self.seen_from[node] = -1
            if isinstance(finding, int):
                self.states[node], self.known_from[node] = finding, -1
                require(0 <= self.states[node] < self.graph.sizes[node], "there is no such state")
        self.list_children(diagram.n_decisions)
        self.requisite.factors = <int*>self.pool.take(nodes, sizeof(int))
        self.requisite.notes = <Note*>self.pool.zeros(nodes, sizeof(Note))
        self.requisite.finding_of = <int*>self.pool.take(nodes, sizeof(int))
        return 0

    cdef int list_children(self, int turns) except -1:
        """Pass `seen_from` up to the ancestors, and list the children in that order."""
        cdef Graph graph = self.graph
        cdef IntList* by_turn = <IntList*>self.pool.zeros(turns + 2, sizeof(IntList))  # from -1
        cdef int node, turn, parent
        for node in range(graph.nodes):
            append_int(&by_turn[self.seen_from[node] + 1], node, self.pool)
        self.children = <IntList*>self.pool.zeros(graph.nodes, sizeof(IntList))
        for turn in range(-1, turns + 1):
            while by_turn[turn + 1].count:
                by_turn[turn + 1].count -= 1
                node = by_turn[turn + 1].items[by_turn[turn + 1].count]
                if self.seen_from[node] < turn:
                    continue  # a descendant that is seen earlier has had it listed
                for parent in graph.scopes[graph.starts[node]:graph.starts[node + 1] - 1]:
                    append_int(&self.children[parent], node, self.pool)
                    if self.seen_from[parent] > turn:
                        self.seen_from[parent] = turn
                        append_int(&by_turn[turn + 1], parent, self.pool)
        return 0

    cdef inline bint is_hidden(self, int node) noexcept:
        return self.known_from[node] > self.turn and self.graph.sizes[node] > 1

    cdef inline bint is_condition(self, int node) noexcept:
        """Whether it is known by now, and in a state that is not known today."""
        return 0 <= self.known_from[node] <= self.turn and self.graph.sizes[node] > 1

    cdef void gather(self, Utility** utilities, int count) noexcept:
        """Find the tables that these utilities' hidden parents are tied to, and all their nodes."""
        cdef int i, node, child
        self.gatherings += 1
        self.requisite.count = 0
        for i in range(count):
            for node in utilities[i].scope[:utilities[i].width]:
                if self.is_hidden(node):
                    self.meet(node)
        i = 0
        while i < self.requisite.count:
            node = self.requisite.factors[i]
            i += 1
            if not self.is_hidden(node):
                continue
            self.take_table(node)
            for child in self.children[node].items[:self.children[node].count]:
                if self.seen_from[child] > self.turn:
                    break
                if self.graph.sizes[child] > 1:
                    self.meet(child)
                    self.take_table(child)

    cdef inline void meet(self, int node) noexcept:
        if self.gathered_in[node] != self.gatherings:
            self.gathered_in[node], self.requisite.notes[node].given = self.gatherings, True
            self.requisite.factors[self.requisite.count] = node
            self.requisite.count += 1

    cdef inline void take_table(self, int node) noexcept:
        cdef int at
        if self.requisite.notes[node].given:
            self.requisite.notes[node].given = False
            for at in range(self.graph.starts[node], self.graph.starts[node + 1] - 1):
                self.meet(self.graph.scopes[at])

    cdef Program plan_joint(self, Utility* utility, list findings, IntList* kept, Pool scratch):
        """The program that keeps the conditions, and then the utility's hidden parents.

        `gather` has been called for this utility alone. The findings that it needs are appended,
        and so are the nodes that it keeps.
        """
        cdef Pruned* requisite = &self.requisite
        cdef Request request = new_request(scratch, 2 * requisite.count, RELEVANT)
        cdef int node
        for node in requisite.factors[:requisite.count]:
            requisite.notes[node].role = self.role_of(node)
            if requisite.notes[node].role != UNNAMED:
                requisite.finding_of[node] = request.findings
                add_finding(&request, node, <Role>requisite.notes[node].role, self.states[node])
                findings.append(self.findings[node])
            if self.is_condition(node):
                append_int(kept, node, scratch)
        for node in utility.scope[:utility.width]:
            if self.is_hidden(node):
                append_int(kept, node, scratch)
        for node in kept.items[:kept.count]:
            add_role(&request, node, KEPT)
        return pruned_program(self.graph, &request, requisite, QUICK_EFFORT, scratch)

    cdef inline Role role_of(self, int node) except *:
        if self.states[node] >= 0:
            return MASKED if self.graph.in_sum[node] else OBSERVED
        if self.seen_from[node] < 0 and self.is_hidden(node) and node in self.findings:
            return WEIGHTED
        return UNNAMED
