# The usual questions by the shortest road: one target or all the marginals, given findings that are
# spelled exactly as declared.
#
# On a small network the arithmetic takes a microsecond, and the calls and objects of the general
# road would take ten.


@cython.final
cdef class Shortcut:
    """`known` maps a name to its node, its states, and a function that labels its posterior.

    `limits` holds the most multiplications for it, and what simplifying costs by entry and by leaf.
    """

    cdef Factors factors
    cdef dict known
    cdef double most_operations, per_entry, per_leaf

    def __cinit__(self, Factors factors not None, dict known not None, limits):
        self.factors, self.known = factors, known
        self.most_operations, self.per_entry, self.per_leaf = limits

    def posterior(self, target, evidence, double max_memory):
        """The answer; or None if the query is unusual, costly or impossible."""
        asked = self.known.get(target) if type(target) is str else None
        if asked is None:
            return None
        node, _, label = asked
        cdef Pass finished = self.run(evidence, self.factors.graph.checked_node(node), max_memory)
        return None if finished is None else label(finished.result())

    def marginals(self, evidence, double max_memory):
        """As `posterior`, for every variable."""
        cdef Graph graph = self.factors.graph
        cdef Pass finished = None
        if len(self.known) == graph.visible:
            finished = self.run(evidence, -1, max_memory)
        if finished is None:
            return None
        cdef cnp.ndarray vector = finished.marginals()
        cdef dict answer = {}
        cdef int node
        for name, (number, _, label) in self.known.items():
            node = graph.checked_node(number)
            require(node < graph.visible, "there is no such node")
            answer[name] = label(
                copied_floats(floats_of(vector) + graph.first_state[node], graph.sizes[node])
            )
        return answer

    cdef Pass run(self, evidence, int target, double max_memory):
        """The forward pass for a target, or with -1 for the marginals."""
        if not (evidence is None or type(evidence) is dict):
            return None
        cdef Pool scratch = new_pool()
        cdef Extent extent = EVERYTHING if target < 0 else RELEVANT
        cdef Py_ssize_t room = 0 if evidence is None else len(<dict>evidence)
        cdef Request request = new_request(scratch, room + 1, extent)
        if room and not self.read(&request, evidence, target, room):
            return None
        if target >= 0:
            add_role(&request, target, KEPT)
        cdef Program program = program_for(self.factors, &request, scratch)
        cdef bint fits = program.peak_bytes(target < 0) < max_memory
        if program.operations > self.most_operations or not fits:
            return None
        if program.repays_simplifying(self.per_entry, self.per_leaf):
            return None
        cdef Pass sweep = new_pass(self.factors, program, 1)
        sweep.observed = <int64_t*>sweep.pool.copy(request.states, request.findings, 8)
        return sweep if finished_pass(sweep, target < 0).lane_totals[0] > -INFINITY else None

    cdef bint read(self, Request* request, dict evidence, int target, Py_ssize_t room) except -1:
        cdef Graph graph = self.factors.graph
        cdef int node, state
        for name, value in evidence.items():
            entry = self.known.get(name) if type(name) is str and type(value) is str else None
            if entry is None or request.findings == room:
                return False
            number, states, _ = entry
            node, state = graph.checked_node(number), position_in(states, value)
            if not 0 <= state < graph.sizes[node] or node == target or graph.in_sum[node]:
                return False
            add_finding(request, node, OBSERVED, state)
        return True


cdef inline int position_in(tuple states, str state) except -2:
    cdef int i
    for i in range(len(states)):
        if states[i] is state or (type(states[i]) is str and <str>states[i] == state):
            return i
    return -1
