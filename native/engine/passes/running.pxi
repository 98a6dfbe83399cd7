# Starting a pass: handing a program the states and likelihoods of its findings, and an arena.

cdef size_t CACHE_LINE = 64
cdef int64_t SMALL_ARENA = 1 << 15  # entries. NumPy asks for huge pages under a large array


def run(
    Factors factors not None, Program program not None, findings, bint keep, bint logs, int threads,
    report,
):
    """A pass over one lane. `report`, unless it is None, is told now and then of the work done."""
    cdef Pass sweep = new_pass(factors, program, 1)
    read_findings(sweep, list(findings))
    sweep.logs, sweep.threads, sweep.watch.report = logs, threads, report
    return finished_pass(sweep, keep)


def run_lanes(Factors factors not None, Program program not None, states, bint keep):
    """A pass over a lane for each column of `states`, which has a row for each finding."""
    cdef cnp.ndarray array = integer_array(states, 2)
    cdef Pass sweep = new_pass(factors, program, cnp.PyArray_DIM(array, 1))
    require(len(array) == program.n_findings, "the findings are not the program's")
    require(program.n_likelihoods == 0, "lanes take no likelihoods")
    sweep.observed = <int64_t*>sweep.pool.copy(integers_of(array), cnp.PyArray_SIZE(array), 8)
    check_states(sweep)
    return finished_pass(sweep, keep)


cdef Pass new_pass(Factors factors, Program program, int64_t lanes):
    require(program.owner is factors.graph.pool, "the program is for another graph")
    require(0 < lanes <= MOST_LANES, "there are too many lanes, or none")
    cdef Pass sweep = Pass.__new__(Pass)
    sweep.tables, sweep.program, sweep.lanes, sweep.threads = factors, program, lanes, 1
    sweep.pool, sweep.watch = new_pool(), Watch.__new__(Watch)
    return sweep


cdef void read_findings(Pass sweep, list findings):
    """One lane: for each of the program's findings, a state or a likelihood for each state."""
    cdef Program program = sweep.program
    require(len(findings) == program.n_findings, "the findings are not the program's")
    cdef int64_t* states = <int64_t*>sweep.pool.take(program.n_findings, sizeof(int64_t))
    cdef double* likelihoods = <double*>sweep.pool.take(program.n_likelihoods, sizeof(double))
    cdef cnp.ndarray weights
    cdef int i, size
    sweep.observed, sweep.likelihoods = states, likelihoods
    for i in range(program.n_findings):
        if program.findings[i].role != WEIGHTED:
            states[i] = findings[i]
            continue
        states[i], size = -1, sweep.tables.graph.sizes[program.findings[i].node]
        weights = checked_floats(findings[i], size)
        memcpy(likelihoods, floats_of(weights), size * sizeof(double))
        likelihoods += size
    check_states(sweep)


cdef void check_states(Pass sweep):
    cdef const int64_t* states = sweep.observed
    cdef Named finding
    cdef int64_t lane, least, size
    cdef int64_t signs = 0  # becomes negative if any state is out of range
    for finding in sweep.program.findings[:sweep.program.n_findings]:
        least, size = 0 if is_fixed(finding.role) else -1, sweep.tables.graph.sizes[finding.node]
        for lane in range(sweep.lanes):
            signs |= states[lane] - least | size - 1 - states[lane]
        states += sweep.lanes
    require(signs >= 0, "there is no such state")


cdef Pass finished_pass(Pass sweep, bint keep):
    """Give a pass that has its findings an arena, and go forward."""
    require(sweep.program.feasible, "the program has no steps")
    if sweep.program.arena_entries(keep) > CEILING // 8 // sweep.lanes:
        raise MemoryError()
    cdef int64_t entries = sweep.program.arena_entries(keep) * sweep.lanes + CACHE_LINE // 8
    sweep.keep = keep
    sweep.bounds = <Bounds*>sweep.pool.take(sweep.program.n_factors, sizeof(Bounds))
    sweep.lane_scales = <double*>sweep.pool.take(sweep.lanes, sizeof(double))
    sweep.lane_totals = <double*>sweep.pool.take(sweep.lanes, sizeof(double))
    if entries <= SMALL_ARENA:
        sweep.arena = <double*>sweep.pool.take(entries, sizeof(double))
    else:
        sweep.large_arena = new_floats(entries)
        sweep.arena = floats_of(sweep.large_arena)
    sweep.arena += -<size_t>sweep.arena % CACHE_LINE // 8  # so that no vector straddles two
    if sweep.is_brief():
        forward(sweep)
    else:
        with nogil:
            forward(sweep)
    sweep.watch.raise_if_stopped()
    return sweep
