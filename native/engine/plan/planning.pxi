# The planner from end to end: prune, pose, order, schedule, place. And its cache.

cdef size_t CACHED_BYTES = 1 << 25
cdef double WORTH_KEEPING = 2e6  # multiplications


def plan(
    Factors factors not None, findings, tuple keep not None, tuple maximise not None,
    tuple wanted, bint relevant, bint singly,
):
    """The program for a request, by a quick search. A `wanted` of None stands for every node.

    `findings` maps a node to its state, to its likelihoods, or to IN_EVERY_ROW or IN_SOME_ROWS.
    """
    cdef Graph graph = factors.graph
    cdef Pool scratch = new_pool()
    cdef list pairs = list(findings.items())
    cdef Extent extent = EVERYTHING if wanted is None else RELEVANT if relevant else ANCESTRAL
    cdef Py_ssize_t most = len(pairs) + len(keep) + len(maximise) + len(wanted or ())
    cdef Request request = new_request(scratch, most, extent)
    cdef int node, state
    cdef bint masked
    cdef set kept = set(keep)
    for name, finding in pairs:
        node = graph.checked_node(name)
        if not isinstance(finding, int):
            add_finding(&request, node, WEIGHTED, -1)
            continue
        state = finding
        require(IN_SOME_ROWS <= state < graph.sizes[node], "there is no such state")
        masked = state == IN_SOME_ROWS or graph.in_sum[node] or name in kept
        add_finding(&request, node, MASKED if masked else OBSERVED, state)
    for names, role in ((wanted or (), WANTED), (maximise, MAXIMISED), (keep, KEPT)):
        for name in <tuple>names:
            add_role(&request, graph.checked_node(name), role)
    request.singly = singly
    return program_for(factors, &request, scratch)


cdef Program program_for(Factors factors, Request* request, Pool scratch):
    """Findings that cannot move the answer are left out, if they are clearly possible."""
    cdef Graph graph = factors.graph
    cdef Pruned pruned
    cdef bint is_risky = mark_safe(factors, request)
    if is_risky:  # then the key depends on what pruning finds
        pruned = prune(graph, request, scratch)
        excuse_witnessed(factors, request, &pruned, scratch)
    cdef bytes key = key_of(request)
    cdef Program program = graph.programs.get(key)
    if program is None:
        if not is_risky:
            pruned = prune(graph, request, scratch)
        program = pruned_program(graph, request, &pruned, QUICK_EFFORT, scratch)
        remember(graph, key, program)
    return program


cdef bint mark_safe(Factors factors, Request* request) noexcept:
    """Mark the findings that their own tables show to be safe. Returns whether any is not."""
    cdef bint risky = False
    cdef int i
    if request.extent != RELEVANT or not factors.graph.directed:
        return False
    for i in range(request.findings):
        if request.named[i].role == OBSERVED:
            if factors.is_safe(request.named[i].node, request.states[i]):
                request.named[i].role = SAFE
            else:
                risky = True
    return risky


cdef void remember(Graph graph, bytes key, Program program):
    """A cheap program is kept only once it is asked for again.

    Most are never asked for again, and the memory that they free is still in the processor's cache
    for the next.
    """
    cdef uint64_t digest = <Py_hash_t>hash(key)
    cdef uint32_t* recent = &graph.recent[digest % RECENT_REQUESTS]
    cdef double work = program.operations + 1000 * program.n_leaves
    if recent[0] == digest >> 32 or work > WORTH_KEEPING:
        graph.cached_bytes += program.pool.size + len(key)
        if graph.cached_bytes > CACHED_BYTES:
            graph.programs.clear()
            graph.cached_bytes = program.pool.size
        graph.programs[key] = program
    recent[0] = digest >> 32


cdef Program pruned_program(
    Graph graph, Request* request, Pruned* pruned, double effort, Pool scratch
):
    cdef Program program = new_program(graph, request, pruned)
    pose(program, graph, pruned, scratch)
    cdef int* order = greedy_order(program, effort, scratch)
    if order != NULL:
        add_steps(program, graph, order, None, scratch)
    return program


cdef Program new_program(Graph graph, Request* request, Pruned* pruned):
    """A program that has its findings, and no leaves yet."""
    cdef Program program = Program.__new__(Program)
    program.pool.reserve(400 * pruned.count + 300 * request.count + 512)
    program.owner, program.request, program.n_findings = graph.pool, request[0], request.findings
    program.findings = <Named*>program.pool.copy(request.named, request.count, sizeof(Named))
    program.request.named, program.request.states = program.findings, NULL
    return program


cdef void add_steps(Program program, Graph graph, int* order, list pairs, Pool scratch):
    """Multiply these pairs of factors or, if there are none, eliminate by buckets."""
    renumber(program, order, scratch)
    cdef Scheduler scheduler = Scheduler.__new__(Scheduler, program, scratch)
    if pairs:
        scheduler.multiply_pairs(pairs)
    else:
        scheduler.eliminate_by_buckets()
    if scheduler.hopeless:
        return
    place(program, scratch)
    if program.request.extent != RELEVANT:
        choose_homes(program, graph.visible, scratch)
    program.feasible = program.arena_entries(True) < HOPELESS
    if not program.feasible:
        program.operations = INFINITY
