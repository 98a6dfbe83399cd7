# The search for a witness: it maintains arc consistency, and never backtracks.

cdef extern from "base/platform.h":
    int lowest_bit(uint64_t word) nogil

cdef enum:
    WIDEST_FAMILY = 64


@cython.final
@cython.internal
cdef class Consistency:
    cdef Factors factors
    cdef Graph graph
    cdef Pool pool
    cdef Pruned* pruned
    cdef uint64_t* domains  # by node: a bit for each state that it may still take
    cdef uint8_t* is_idle  # by node: its table takes part, and is not in the queue
    cdef IntList queue

    cdef int search(self, Factors factors, Request* request, Pruned* pruned, Pool pool) except -1:
        """Give each distant node a state, parents first. Doubt the parts in which that fails."""
        cdef Graph graph = factors.graph
        cdef int i, node, state
        graph.link()
        self.factors, self.graph, self.pool, self.pruned = factors, graph, pool, pruned
        self.domains = <uint64_t*>pool.zeros(graph.nodes, sizeof(uint64_t))
        self.is_idle = <uint8_t*>pool.zeros(graph.nodes, 1)
        for node in pruned.factors[:pruned.count]:
            part_of(pruned, node).doubted = False
            if not part_of(pruned, node).asked:
                self.is_idle[node] = True
                self.domains[node] = ~0ULL >> max(64 - graph.sizes[node], 0)
        for i in range(request.findings):
            state = fixed_state(request, i)
            self.domains[request.named[i].node] = 1ULL << state if 0 <= state < 64 else 0
        for i in range(graph.nodes - 1, -1, -1):
            self.enqueue(graph.parents_first.items[i])
        self.propagate()
        for node in graph.parents_first.items[:graph.nodes]:
            if self.is_idle[node] and not part_of(pruned, node).doubted:
                self.narrow(node, 1ULL << self.likeliest(node))
                self.propagate()
        return 0

    cdef int likeliest(self, int node) noexcept:
        """Of the states that are left to a node whose parents have one each."""
        cdef uint64_t untried = self.domains[node]
        cdef int64_t start = 0
        cdef int best = lowest_bit(untried), parent
        for parent in self.graph.scope(node)[:self.graph.width(node) - 1]:
            start = start * self.graph.sizes[parent] + lowest_bit(self.domains[parent])
        start = self.graph.tables[self.graph.table_of[node]].start + start * self.graph.sizes[node]
        while untried:
            if self.factors.values[start + lowest_bit(untried)] > self.factors.values[start + best]:
                best = lowest_bit(untried)
            untried &= untried - 1
        return best

    cdef inline int narrow(self, int node, uint64_t domain) except -1:
        cdef int child
        if domain != self.domains[node]:
            self.domains[node] = domain
            self.enqueue(node)
            for child in self.graph.children[node].items[:self.graph.children[node].count]:
                self.enqueue(child)
        return 0

    cdef inline int enqueue(self, int node) except -1:
        if self.is_idle[node]:
            self.is_idle[node] = False
            append_int(&self.queue, node, self.pool)
        return 0

    cdef inline int propagate(self) except -1:
        cdef int done = 0, node
        cdef Note* part
        while done < self.queue.count:
            node, done = self.queue.items[done], done + 1
            part = part_of(self.pruned, node)
            part.doubted = part.doubted or not self.revise(node)
            self.is_idle[node] = not part.doubted
        self.queue.count = 0
        return 0

    cdef bint revise(self, int node) except -1:
        """Drop the states of its family at which its table is all 0. False if none is left."""
        cdef const int* family = self.graph.scope(node)
        cdef int parents = self.graph.width(node) - 1, i
        cdef uint64_t supported[WIDEST_FAMILY]
        if self.graph.is_sum[node] or self.graph.sizes[node] > 64 or parents >= WIDEST_FAMILY:
            return False
        cdef const uint64_t* rows = self.factors.supports(node)
        memset(supported, 0, parents * sizeof(uint64_t))
        supported[parents] = self.support(rows, 0, family, parents, supported)
        if not supported[parents]:
            return False
        for i in range(parents + 1):
            self.narrow(family[i], supported[i])
        return True

    cdef uint64_t support(
        self, const uint64_t* rows, int64_t row, const int* family, int parents, uint64_t* supported
    ) noexcept:
        """The child's states that these last parents allow. Marks the states that allow any."""
        cdef uint64_t untried = self.domains[family[0]], allowed = 0, found
        cdef int state
        if parents == 0:
            return rows[row] & untried
        row *= self.graph.sizes[family[0]]
        while untried:
            state, untried = lowest_bit(untried), untried & (untried - 1)
            found = self.support(rows, row + state, family + 1, parents - 1, supported + 1)
            supported[0] |= <uint64_t>(found != 0) << state
            allowed |= found
        return allowed
