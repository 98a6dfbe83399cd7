# The way into the simplifier from a program's leaves, and the way out to a smaller graph.

def simplify(
    Factors factors not None, Program program not None, findings, bint for_marginals, bint tracing
):
    """The program's problem under these findings, as simple as its numbers allow.

    Returns how often the numbers helped; ln of a constant factor; the rest, as factors over nodes
    of their own; the original of each of those nodes; by original node, the states that are left if
    it is among those or has only one; and the trail of a traceback, or None.
    """
    require(program.owner is factors.graph.pool, "the program is for another graph")
    require(program.problem.dense_entries < HOPELESS, "the factors are too large to write out")
    cdef Simplifier simplifier = Simplifier.__new__(Simplifier)
    cdef State state
    cdef int f
    simplifier.pool, simplifier.trail = new_pool(), [] if tracing else None
    start_state(&state, factors, program, 1)
    read_findings(&state, factors.graph, list(findings), simplifier.pool)
    simplifier.scratch = <int*>simplifier.pool.take(factors.graph.most_states + 1, sizeof(int))
    take_variables(simplifier, &program.problem, factors.graph.visible if for_marginals else 0)
    for f in range(1, program.problem.n_leaves):
        take_leaf(simplifier, &state, program.problem.factors[f])
    simplifier.simplify()
    return simplifier.gains, simplifier.log_constant, *what_is_left(simplifier), simplifier.trail


cdef int take_variables(Simplifier simplifier, const Problem* problem, int visible) except -1:
    cdef Pool pool = simplifier.pool
    cdef const Variable* variable
    cdef Unknown* unknown
    cdef int v, state
    cdef bint is_wanted
    simplifier.variables, simplifier.n_variables = problem.variables, problem.n_variables
    simplifier.unknowns = <Unknown*>pool.zeros(problem.n_variables, sizeof(Unknown))
    simplifier.drawing = True
    for v in range(problem.n_variables):
        variable, unknown = &problem.variables[v], &simplifier.unknowns[v]
        unknown.size = variable.states
        unknown.states = <int*>pool.take(variable.states, sizeof(int))
        for state in range(variable.states):
            unknown.states[state] = state
        is_wanted = variable.wanted and variable.node < visible
        unknown.is_free = variable.phase != NEVER and not is_wanted
        unknown.priority = variable.phase + (not unknown.is_free)
        simplifier.drawing &= variable.phase == SUMMED
    return 0


cdef int take_leaf(Simplifier simplifier, const State* state, Factor leaf) except -1:
    leaf.axes = <Axis*>simplifier.pool.copy(leaf.axes, leaf.width, sizeof(Axis))
    sort_axes(leaf.axes, leaf.width)
    if leaf.kind == SUM_RULE:
        return simplifier.add_product(&ONE, &leaf, -1, SUM)
    if leaf.kind == MASK:
        write_mask(state, &leaf, simplifier.new_term(leaf))
    else:
        load_leaf(state, &leaf, simplifier.new_term(leaf))
    return simplifier.enter()


cdef tuple what_is_left(Simplifier simplifier):
    cdef list nodes = [], sizes = [], starts = [0], scopes = [], tables = [np.empty(0)]
    cdef dict states = {}
    cdef int* number = <int*>simplifier.pool.take(simplifier.n_variables, sizeof(int))
    cdef Unknown* unknown
    cdef Factor* factor
    cdef int v, t, axis
    if simplifier.log_constant == -INFINITY:
        simplifier.n_variables = 0
    for v in range(simplifier.n_variables):
        unknown, number[v] = &simplifier.unknowns[v], len(nodes)
        if unknown.size == 1 or not unknown.is_gone:
            states[simplifier.variables[v].node] = simplifier.states_of(v)
        if not unknown.is_gone:
            nodes.append(simplifier.variables[v].node)
            sizes.append(unknown.size)
            simplifier.give_a_factor(v)
    for t in range(simplifier.n_terms):
        factor = &simplifier.terms[t].factor
        if nodes and factor.of.values != NULL:
            scopes += [number[factor.axes[axis].variable] for axis in range(factor.width)]
            starts.append(len(scopes))
            tables.append(copied_floats(factor.of.values, factor.entries))
            release(factor)
    count = len(starts) - 1
    bounds = np.cumsum([len(table) for table in tables])
    graph = Graph(sizes, starts, scopes, np.arange(count), bounds, [0] * count, len(nodes), False)
    return Factors(graph, np.concatenate(tables)), nodes, states
