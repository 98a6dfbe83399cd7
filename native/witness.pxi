# Showing cheaply that findings far from the targets are possible.
#
# A witness gives states to some of their ancestors such that each of these nodes either has a
# probability above 0 given its parents' states, or is in a state that is safe whatever they are.
# Finding one takes far less than summing over the ancestors. Not finding one proves nothing.

cdef enum:
    WITNESS_ATTEMPTS = 4
    MOST_FREE_PARENTS = 16


cdef struct Witness:
    int* state  # by node; -1 where none is chosen
    int* chosen  # the nodes that have been given a state, in that order
    int count
    uint64_t seed


cdef bint has_witness(Factors factors, Request* request, int* distant, int count, Pool pool) except -1:
    """Whether a witness turns up for these findings, each of which has one state."""
    cdef int i, risky = 0, nodes = factors.graph.nodes, attempt
    for i in range(count):
        risky += not factors.is_safe(request.named[distant[i]].node, request.states[distant[i]])
    if not risky:
        return True
    cdef Witness witness = Witness(pool.integers(nodes, -1), NULL, count, 0)
    witness.chosen = <int*>pool.take(nodes + count, sizeof(int))
    for i in range(request.findings):
        witness.state[request.named[i].node] = request.states[i]
    for i in range(count):
        witness.chosen[i] = request.named[distant[i]].node
    for attempt in range(WITNESS_ATTEMPTS):
        i = 0
        while i < witness.count and justify(factors, &witness, witness.chosen[i], attempt > 0):
            i += 1
        if i == witness.count:
            return True
        for i in range(count, witness.count):
            witness.state[witness.chosen[i]] = -1
        witness.count = count
    return False


cdef bint justify(Factors factors, Witness* witness, int node, bint at_random) noexcept:
    """Give the node's free parents the states that best explain its own. False if none can."""
    cdef Graph graph = factors.graph
    if factors.is_safe(node, witness.state[node]):
        return True
    if graph.is_sum[node]:
        return False
    cdef int free[MOST_FREE_PARENTS]
    cdef int state[MOST_FREE_PARENTS]
    cdef int64_t strides[MOST_FREE_PARENTS]
    cdef int64_t entry = graph.tables[graph.table_of[node]].start, stride = 1
    cdef int count = 0, at, member, i
    for at in range(graph.starts[node + 1] - 1, graph.starts[node] - 1, -1):
        member = graph.scopes[at]
        if witness.state[member] >= 0:
            entry += witness.state[member] * stride
        elif count == MOST_FREE_PARENTS or graph.is_sum[member]:
            return False
        else:
            free[count], state[count], strides[count] = member, 0, stride
            witness.chosen[witness.count] = member
            witness.count += 1
            count += 1
        stride *= graph.sizes[member]

    cdef double best = 0, score
    while True:
        score = factors.values[entry]
        if score > 0:
            for i in range(count):
                score *= factors.columns_of(free[i])[state[i]].mean
            if at_random:
                score *= next_random(&witness.seed) + 1.0
            if score > best:
                best = score
                for i in range(count):
                    witness.state[free[i]] = state[i]
        for i in range(count):
            state[i] += 1
            entry += strides[i]
            if state[i] < graph.sizes[free[i]]:
                break
            entry -= state[i] * strides[i]
            state[i] = 0
        else:
            return best > 0
