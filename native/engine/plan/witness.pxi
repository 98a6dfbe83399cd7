# Showing cheaply that findings far from the targets are possible.
#
# Some worlds are drawn from the network, once. A connected part's findings are possible if one of
# those worlds agrees with them all. That none does proves nothing, and the part is then summed.

cdef enum:
    WORLDS = 512
    MOST_STATES_IN_WORLDS = 256
    FEWEST_WORTH_A_WITNESS = 12  # nodes that are kept only to prove the findings possible
    MOST_DRAWN_FOR_EACH = 100  # nodes of the network, for each of those


cdef void excuse_witnessed(Factors factors, Request* request, Pruned* pruned, Pool pool):
    """Drop the distant parts that have a witness, and make their findings SAFE."""
    cdef int distant = 0, kept = 0, node
    for node in pruned.factors[:pruned.count]:
        distant += not part_of(pruned, node).needed
    if distant < FEWEST_WORTH_A_WITNESS or factors.graph.nodes > MOST_DRAWN_FOR_EACH * distant:
        return
    if not factors.has_tried_worlds:
        factors.has_tried_worlds, factors.worlds = True, draw_worlds(factors)
    if factors.worlds == NULL:
        return
    mark_unwitnessed(factors, request, pruned, pool)
    for node in pruned.factors[:pruned.count]:
        if part_of(pruned, node).needed:
            pruned.factors[kept] = node
            kept += 1
        elif pruned.notes[node].role == OBSERVED:
            request.named[pruned.finding_of[node]].role = SAFE
    pruned.count = kept


cdef void mark_unwitnessed(Factors factors, Request* request, Pruned* pruned, Pool pool):
    """A distant part is needed unless some world has all the states that its tables see."""
    cdef Graph graph = factors.graph
    cdef uint8_t** agreeing = <uint8_t**>pool.take(graph.nodes, sizeof(uint8_t*))  # by root
    cdef Note* notes = pruned.notes
    cdef int node, root, member, state
    for node in pruned.factors[:pruned.count]:
        agreeing[root_of(pruned.part, node)] = NULL
    for node in pruned.factors[:pruned.count]:
        root = root_of(pruned.part, node)
        if notes[root].needed:
            continue
        if agreeing[root] == NULL:
            agreeing[root] = <uint8_t*>memset(pool.take(WORLDS, 1), True, WORLDS)
        for member in graph.scope(node)[:graph.width(node)]:
            if notes[member].role == UNNAMED:
                continue
            state = request.states[pruned.finding_of[member]]
            keep_agreeing(agreeing[root], factors.worlds + <size_t>member * WORLDS, state)
            notes[root].needed |= state < 0 or not is_fixed(notes[member].role)
            notes[root].needed |= memchr(agreeing[root], True, WORLDS) == NULL


cdef inline void keep_agreeing(uint8_t* agreeing, const uint8_t* drawn, uint8_t state) noexcept:
    cdef int world
    for world in range(WORLDS):
        agreeing[world] &= drawn[world] == state


cdef uint8_t* draw_worlds(Factors factors) except? NULL:
    """By node, its state in each world; or NULL if they cannot be drawn."""
    cdef Graph graph = factors.graph
    if graph.most_states > MOST_STATES_IN_WORLDS:
        return NULL
    cdef uint8_t* worlds = <uint8_t*>factors.pool.zeros(graph.nodes, WORLDS)
    cdef const int* order = graph.children_first()
    cdef uint64_t seed = 0
    cdef int i
    for i in range(graph.nodes - 1, -1, -1):
        if not draw_node(factors, worlds, order[i], &seed):
            return NULL
    return worlds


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
