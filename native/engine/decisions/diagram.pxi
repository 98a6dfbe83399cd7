# An influence diagram: a network whose decisions are roots, what each knows, and the utilities.

cdef enum:
    WIDEST_SCOPE = 62
    MOST_TIERS = 4
    DIGITS_IN_A_TIER = 6


cdef struct Utility:
    int width
    int* scope
    const double* values  # the last node of the scope is fastest
    int tier  # utilities of very different sizes are added apart, so that none rounds another away


@cython.final
cdef class Diagram:
    """`decisions` are in the order in which they are made, and `known` has the parents of each.

    Utility u is `tables[u]`, over the nodes `scopes[u]`.
    """

    cdef Factors factors
    cdef Pool pool
    cdef list arrays  # which own the utilities' values
    cdef int n_decisions, n_utilities, tiers
    cdef int* decisions
    cdef int* known_from  # by node: the first decision to know it, or `n_decisions` if none does
    cdef Utility* utilities
    cdef tuple arguments

    def __cinit__(
        self, Factors factors not None, list decisions not None, list known not None,
        list scopes not None, list tables not None,
    ):
        require(factors.graph.directed, "a diagram is a directed graph")
        require(len(known) == len(decisions) < MOST_NODES, "each decision needs its parents")
        require(len(scopes) == len(tables) < MOST_NODES, "each utility needs a scope")
        self.arguments = factors, decisions, known, scopes, tables
        self.factors, self.pool = factors, new_pool()
        self.n_decisions, self.n_utilities = len(decisions), len(tables)
        self.decisions = self.read_nodes(decisions)
        self.read_knowledge(known)
        self.arrays = [float_array(table, 0) for table in tables]
        self.utilities = <Utility*>self.pool.take(self.n_utilities, sizeof(Utility))
        cdef int u
        for u in range(self.n_utilities):
            self.utilities[u] = self.read_utility(scopes[u], self.arrays[u])
        self.sort_into_tiers()

    def __reduce__(self):
        return Diagram, self.arguments

    cdef int* read_nodes(self, list nodes) except NULL:
        return checked_copy(self.pool, nodes, len(nodes), 0, self.factors.graph.nodes)

    cdef int read_knowledge(self, list known) except -1:
        """Nothing is forgotten, so all that matters of a node is when it is first known."""
        cdef int turn
        self.known_from = self.pool.integers(self.factors.graph.nodes, self.n_decisions)
        for turn in range(self.n_decisions - 1, -1, -1):
            self.known_from[self.decisions[turn]] = turn
            for node in known[turn]:
                self.known_from[self.factors.graph.checked_node(node)] = turn
        return 0

    cdef Utility read_utility(self, list scope, cnp.ndarray table) except *:
        cdef Utility utility = Utility(len(scope), self.read_nodes(scope), floats_of(table), 0)
        require(utility.width < WIDEST_SCOPE, "a utility has too many parents")
        require(len(set(scope)) == utility.width, "a scope has a node twice")
        cdef double entries = joint_states(self.factors.graph.sizes, utility.scope, utility.width)
        require(entries == cnp.PyArray_SIZE(table), "a utility does not fit its scope")
        return utility

    cdef int sort_into_tiers(self) except -1:
        cdef double* largest = <double*>self.pool.zeros(self.n_utilities, sizeof(double))
        cdef double top = 0, value, digits_below
        cdef int u
        for u in range(self.n_utilities):
            if u and self.arrays[u] is self.arrays[u - 1]:  # instances share a table
                largest[u] = largest[u - 1]
                continue
            for value in self.utilities[u].values[:cnp.PyArray_SIZE(self.arrays[u])]:
                largest[u] = max(largest[u], fabs(value))
            top = max(top, largest[u])
        require(top < INFINITY, "a utility is not finite")
        self.tiers = 1
        for u in range(self.n_utilities):
            digits_below = log10(top) - log10(largest[u]) if largest[u] > 0 else 0
            self.utilities[u].tier = <int>min(digits_below / DIGITS_IN_A_TIER, MOST_TIERS - 1.0)
            self.tiers = max(self.tiers, self.utilities[u].tier + 1)
        return 0


def elimination_order(list sizes not None, list scopes not None, Py_ssize_t kept):
    """An order for all but the first `kept` variables, or None if every order is hopeless."""
    require(len(sizes) < MOST_NODES and len(scopes) < MOST_NODES, "the problem is too large")
    cdef Program program = Program.__new__(Program)
    cdef Pool pool = program.pool
    cdef Factor* factor
    cdef int v, count = len(sizes)
    cdef int* states = checked_copy(pool, np.array(sizes, np.int64), count, 1, MOST_INT)
    program.variables, program.n_variables = <Variable*>pool.take(count, sizeof(Variable)), count
    for v in range(count):
        program.variables[v] = Variable(
            v, states[v], NEVER if v < kept else SUMMED, False, False, -1
        )
    program.factors, program.n_factors = <Factor*>pool.take(len(scopes), sizeof(Factor)), 0
    for scope in map(frozenset, scopes):
        factor = new_factor(program, TABLE, len(scope))
        for v in scope:
            require(0 <= v < count, "there is no such variable")
            factor.axes[factor.width] = Axis(v, states[v], 0)
            factor.width += 1
    program.n_leaves = program.n_factors
    cdef int* order = greedy_order(program, QUICK_EFFORT, pool)
    return [v for v in order[:count] if v >= kept] if order != NULL else None
