# Choosing the factors that a request needs.

cdef struct Note:
    uint8_t role  # of the node's finding, if it has one
    uint8_t ancestral  # it is named, or is an ancestor of a node that is
    uint8_t risky  # it is a finding that could be impossible, or an ancestor of one
    uint8_t needed  # it stands for a connected part that holds a target, or has no witness
    uint8_t given  # the answer is wanted for each of its states, so its own table is left out


cdef struct Pruned:
    int* factors  # ascending
    int count
    Note* notes  # by node
    int* part  # by node: links for union-find; set only where distant parts have been dropped
    int* finding_of  # by node; set only where its note has a role
    int* variable_of  # by node, or -1; set by `pose`, for the nodes that take part


cdef Pruned prune(Graph graph, Request* request, Pool pool) except *:
    """Only ancestors of what is named matter. Of those, the parts that the evidence cuts off from
    the targets cannot move the answer, though they may prove the evidence impossible.
    """
    cdef Pruned pruned
    cdef int i, f
    pruned.factors, pruned.count = <int*>pool.take(graph.factors + 1, sizeof(int)), 0
    pruned.notes = <Note*>pool.zeros(graph.nodes, sizeof(Note))
    pruned.finding_of = <int*>pool.take(graph.nodes, sizeof(int))
    for i in range(request.findings):
        require(pruned.notes[request.named[i].node].role == UNNAMED, "a node has two findings")
        pruned.notes[request.named[i].node].role = request.named[i].role
        pruned.finding_of[request.named[i].node] = i
    if request.extent == EVERYTHING or not graph.directed:
        for f in range(graph.factors):
            pruned.factors[f] = f
        pruned.count = graph.factors
        return pruned

    cdef int* spare = <int*>pool.take(graph.nodes, sizeof(int))
    if request.extent == RELEVANT:
        for i in range(request.findings):
            if request.named[i].role != SAFE:
                mark_ancestors(graph, pruned.notes, request.named[i].node, True, spare)
    for i in range(request.count):
        mark_ancestors(graph, pruned.notes, request.named[i].node, False, spare)
    for f in range(graph.factors):
        pruned.factors[pruned.count] = f
        pruned.count += pruned.notes[f].ancestral
    if request.extent == RELEVANT:
        pruned.part = spare
        drop_distant_parts(graph, request, &pruned)
    return pruned


cdef void mark_ancestors(
    Graph graph, Note* notes, int start, bint risky, int* stack
) noexcept nogil:
    """Mark a node and its ancestors, but not past an observed one, which is a start too."""
    if notes[start].ancestral:
        return
    cdef int height = 1, node, parent
    notes[start].ancestral, notes[start].risky, stack[0] = True, risky, start
    while height:
        height -= 1
        node = stack[height]
        for parent in graph.scope(node)[:graph.width(node) - 1]:
            if not notes[parent].ancestral and not is_fixed(notes[parent].role):
                notes[parent].ancestral, notes[parent].risky, stack[height] = True, risky, parent
                height += 1


cdef void drop_distant_parts(Graph graph, Request* request, Pruned* pruned) noexcept nogil:
    """Find the connected parts by union-find: each node joins its unobserved parents."""
    cdef int i, node, parent, root, kept = 0
    cdef Note* notes = pruned.notes
    cdef int* part = pruned.part
    for node in pruned.factors[:pruned.count]:
        part[node] = node
    for node in pruned.factors[:pruned.count]:
        for parent in graph.scope(node)[:graph.width(node) - 1]:
            if not is_fixed(notes[parent].role):
                root = root_of(part, parent)
                part[root_of(part, node)] = root
    for i in range(request.findings, request.count):
        part_of(pruned, request.named[i].node).needed = True
    for i in range(pruned.count):
        node = pruned.factors[kept] = pruned.factors[i]
        kept += notes[node].risky or part_of(pruned, node).needed
    pruned.count = kept


cdef inline Note* part_of(const Pruned* pruned, int node) noexcept nogil:
    """The note of the node that stands for this one's connected part."""
    return &pruned.notes[root_of(pruned.part, node)]


cdef inline int root_of(int* part, int node) noexcept nogil:
    while part[node] != node:
        part[node] = part[part[node]]
        node = part[node]
    return node
