# The way into the simplifier from a program's leaves, and the way out to a smaller graph.

def simplify(
    Factors factors not None, Program program not None, findings, bint for_marginals, bint drawing
):
    """The program's problem under these findings, as simple as its numbers allow.

    Returns how often the numbers helped; ln of a constant factor; the rest, as factors over the
    same nodes; their sizes there, 1 for those that are gone; the states that are left of each
    node that was a variable and is not eliminated; and the trail for a traceback.
    """
    require(program.dense_entries < HOPELESS, "the factors are too large to write out")
    cdef Simplifier simplifier = Simplifier.__new__(Simplifier)
    cdef Pass sweep = new_pass(factors, program, 1)  # which only loads the leaves
    cdef int f
    read_findings(sweep, list(findings))
    simplifier.changed_terms, simplifier.changed_unknowns = [], []
    simplifier.trail, simplifier.drawing = [], drawing
    simplifier.scratch = <int*>sweep.pool.take(factors.graph.most_states, sizeof(int))
    simplifier.unknowns = unknowns_of(program, factors.graph.visible if for_marginals else 0)
    for f in range(1, program.n_leaves):
        simplifier.enter(term_for(sweep, program.factors[f]))
    simplifier.simplify()
    left = what_is_left(simplifier, factors.graph)
    return simplifier.gains, simplifier.log_constant, *left, simplifier.trail


cdef list unknowns_of(Program program, int visible):
    cdef list unknowns = []
    cdef dict every_state = {}  # by number of states
    cdef Variable variable
    cdef Unknown made
    for variable in program.variables[:program.n_variables]:
        if variable.states not in every_state:
            every_state[variable.states] = list(range(variable.states))
        made = Unknown.__new__(Unknown)
        made.variable, made.node, made.phase = len(unknowns), variable.node, variable.phase
        made.states, made.terms = every_state[variable.states], []
        made.is_free = variable.phase != NEVER and not (variable.wanted and variable.node < visible)
        unknowns.append(made)
    return unknowns


cdef Term term_for(Pass sweep, Factor leaf):
    cdef Term made = new_term(leaf.axes, leaf.width, 0)
    cdef Step step
    sort_axes(made.axes, leaf.width)
    leaf.axes = made.axes
    if leaf.kind == SUM_RULE:
        describe_product(&step, &made.shape, &UNIT_FACTOR, &leaf, 1, True, True)
        step.out, step.left, step.right, step.semiring = made.values, NEUTRAL, NEUTRAL, SUM
        contract(&step, turns_of(&step))
    else:
        load_leaf(sweep, &leaf, made.values)
    return made


cdef tuple what_is_left(Simplifier simplifier, Graph before):
    cdef cnp.ndarray sizes = np.ones(before.nodes, np.int64)
    cdef list terms = [], starts = [0], scopes = [], bounds = [0]
    cdef dict states = {}
    cdef Unknown unknown
    cdef Term term
    cdef int axis
    for unknown in simplifier.unknowns if simplifier.log_constant > -INFINITY else []:
        if len(unknown.states) == 1 or not unknown.is_gone:
            states[unknown.node] = unknown.states
        if not unknown.is_gone:
            integers_of(sizes)[unknown.node] = len(unknown.states)
            for term in unknown.terms or [unknown.ones()]:
                if term.axes[0].variable == unknown.variable:
                    bounds.append(bounds[len(terms)] + term.shape.entries)
                    terms.append(term)
    cdef Py_ssize_t t, count = len(terms)
    cdef cnp.ndarray values = new_floats(bounds[count])
    for t, term in enumerate(terms):
        memcpy(floats_of(values) + <int64_t>bounds[t], term.values, term.shape.entries * 8)
        for axis in range(term.shape.width):
            scopes.append(simplifier.along(term, axis).node)
        starts.append(len(scopes))
    graph = Graph(sizes, starts, scopes, range(count), bounds, [0] * count, before.visible, False)
    return Factors(graph, values), sizes, states
