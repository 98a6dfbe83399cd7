# The usual query by the shortest road: one target, and findings spelled exactly as declared.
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
        if type(target) is not str or not (evidence is None or type(evidence) is dict):
            return None
        cdef tuple asked = self.known.get(target)
        cdef Pool scratch = new_pool()
        cdef Py_ssize_t room = 0 if evidence is None else len(<dict>evidence)
        cdef Request request = new_request(scratch, room + 1, RELEVANT)
        if asked is None or len(asked) != 3:
            return None
        cdef int node = self.factors.graph.checked_node(asked[0])
        if room and not self.read(&request, evidence, node, room):
            return None
        add_role(&request, node, KEPT)
        cdef Program program = program_for(self.factors, &request, scratch)
        if not program.peak_bytes(False) < max_memory or not self.is_cheap(program):
            return None
        cdef Pass made = new_pass(self.factors, program, 1, False)
        cdef int64_t* states = <int64_t*>scratch.take(request.findings, sizeof(int64_t))
        cdef int i
        for i in range(request.findings):
            states[i] = request.states[i]
        made.state.states = states
        made.go_forward()
        return asked[2](made.result()) if made.state.possible[0] else None

    cdef inline bint is_cheap(self, Program program) noexcept:
        cdef Problem* problem = &program.problem
        cdef double simplifying = self.per_entry * problem.dense_entries
        simplifying += self.per_leaf * problem.n_leaves
        return program.schedule.operations <= min(self.most_operations, simplifying)

    cdef bint read(self, Request* request, dict evidence, int target, Py_ssize_t room) except -1:
        cdef Graph graph = self.factors.graph
        cdef tuple entry
        cdef int node, state
        for name, value in evidence.items():
            if type(name) is not str or type(value) is not str or request.findings == room:
                return False
            entry = self.known.get(name)
            if entry is None or len(entry) != 3:
                return False
            node, state = graph.checked_node(entry[0]), position_in(entry[1], value)
            if not 0 <= state < graph.sizes[node] or node == target or graph.in_sum[node]:
                return False
            add_finding(request, node, OBSERVED, state)
        return True


cdef inline int position_in(tuple states, str state) except -2:
    cdef int i
    if states is None:
        return -1
    for i in range(len(states)):
        if states[i] is state or (type(states[i]) is str and <str>states[i] == state):
            return i
    return -1
