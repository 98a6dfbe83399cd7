# Handing a program the states and likelihoods of its findings, and checking them.

cdef void start_state(State* state, Factors factors, Program program, int64_t lanes):
    require(program.owner is factors.graph.pool, "the program is for another graph")
    state.problem, state.schedule = &program.problem, &program.schedule
    state.values, state.surveys = factors.values, factors.surveys
    state.table_of = factors.graph.table_of
    state.lanes, state.logs, state.keep, state.threads = lanes, False, False, 1


cdef void read_findings(State* state, Graph graph, list findings, Pool pool):
    """One lane: for each of the program's findings, a state or a likelihood for each state."""
    cdef const Problem* problem = state.problem
    require(len(findings) == problem.n_findings, "the findings are not the program's")
    cdef int64_t* states = <int64_t*>pool.take(problem.n_findings, sizeof(int64_t))
    cdef double* likelihoods = <double*>pool.take(problem.n_likelihoods, sizeof(double))
    cdef cnp.ndarray weights
    cdef int i, size
    state.states, state.likelihoods = states, likelihoods
    for i in range(problem.n_findings):
        if problem.findings[i].role != WEIGHTED:
            states[i] = findings[i]
            continue
        states[i], size = -1, graph.sizes[problem.findings[i].node]
        weights = checked_floats(findings[i], size)
        memcpy(likelihoods, floats_of(weights), size * sizeof(double))
        likelihoods += size
    check_states(state, graph)


cdef void check_states(const State* state, Graph graph):
    cdef const int64_t* states = state.states
    cdef Named finding
    cdef int64_t lane, least, size
    cdef int64_t signs = 0  # becomes negative if any state is out of range
    cdef int i
    for i in range(state.problem.n_findings):
        finding = state.problem.findings[i]
        least, size = 0 if is_fixed(finding.role) else -1, graph.sizes[finding.node]
        for lane in range(state.lanes):
            signs |= states[lane] - least | size - 1 - states[lane]
        states += state.lanes
    require(signs >= 0, "there is no such state")
