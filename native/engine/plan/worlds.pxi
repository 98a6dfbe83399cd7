# Worlds drawn from the network, once. One that agrees with a part's findings is a witness for it.

cdef enum:
    WORLDS = 512
    MOST_STATES_IN_WORLDS = 256


cdef int consult_worlds(Factors factors, Request* request, Pruned* pruned, Pool pool) except -1:
    """Doubt each distant part unless some world has all the states that its tables see."""
    cdef Graph graph = factors.graph
    cdef uint8_t** agreeing = <uint8_t**>pool.take(graph.nodes, sizeof(uint8_t*))  # by root
    cdef Note* notes = pruned.notes
    cdef int node, root, member, state
    for node in pruned.factors[:pruned.count]:
        agreeing[root_of(pruned.part, node)] = NULL
    for node in pruned.factors[:pruned.count]:
        root = root_of(pruned.part, node)
        if notes[root].asked or notes[root].doubted:
            continue
        if agreeing[root] == NULL:
            agreeing[root] = <uint8_t*>memset(pool.take(WORLDS, 1), True, WORLDS)
        for member in graph.scope(node)[:graph.width(node)]:
            if notes[member].role != UNNAMED:
                state = fixed_state(request, pruned.finding_of[member])
                keep_agreeing(agreeing[root], factors.worlds + <size_t>member * WORLDS, state)
                notes[root].doubted |= state < 0 or memchr(agreeing[root], True, WORLDS) == NULL
    return 0


cdef inline void keep_agreeing(uint8_t* agreeing, const uint8_t* drawn, uint8_t state) noexcept:
    cdef int world
    for world in range(WORLDS):
        agreeing[world] &= drawn[world] == state


cdef bint draw_worlds(Factors factors) except -1:
    """Draw them unless that has been tried. Returns whether there are any."""
    cdef Graph graph = factors.graph
    if factors.has_tried_worlds:
        return factors.worlds != NULL
    factors.has_tried_worlds = True
    if graph.most_states > MOST_STATES_IN_WORLDS:
        return False
    cdef uint8_t* worlds = <uint8_t*>factors.pool.zeros(graph.nodes, WORLDS)
    cdef uint64_t seed = 0
    cdef int node
    graph.link()
    for node in graph.parents_first.items[:graph.nodes]:
        if not draw_node(factors, worlds, node, &seed):
            return False
    factors.worlds = worlds
    return True


cdef bint draw_node(Factors factors, uint8_t* worlds, int node, uint64_t* seed) noexcept:
    """Its state in each world, always one of probability above 0. False if that cannot be."""
    cdef Graph graph = factors.graph
    cdef int64_t rows[WORLDS]
    cdef int size = graph.sizes[node], parent, world, state
    cdef int64_t stride
    cdef uint8_t* drawn = worlds + <size_t>node * WORLDS
    cdef const double* row
    cdef double share
    memset(rows, 0, sizeof(rows))
    for parent in graph.scope(node)[:graph.width(node) - 1]:
        stride = 1 if graph.is_sum[node] else graph.sizes[parent]
        for world in range(WORLDS):
            rows[world] = rows[world] * stride + worlds[<size_t>parent * WORLDS + world]
    for world in range(WORLDS):
        if graph.is_sum[node]:
            drawn[world] = rows[world]
            continue
        row = factors.values + graph.tables[graph.table_of[node]].start + rows[world] * size
        share, state = next_random(seed) * (0.999 / 2.0 ** 32), 0
        while state < size and not share < row[state]:
            share, state = share - row[state], state + 1
        if state == size:
            return False
        drawn[world] = state
    return True
