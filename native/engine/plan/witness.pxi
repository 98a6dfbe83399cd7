# Showing cheaply that findings far from the targets are possible.
#
# A connected part's findings are possible if it has a witness: a state for each node at which all
# its tables are above 0. One is sought among some worlds drawn from the network, which suits a few
# findings, and then by a search. That none turns up proves nothing, and the part is then summed.

cdef enum:
    FEWEST_WORTH_A_WITNESS = 12  # nodes that are kept only to prove the findings possible
    MOST_DRAWN_FOR_EACH = 100  # nodes of the network, for each of those


cdef int excuse_witnessed(Factors factors, Request* request, Pruned* pruned, Pool pool) except -1:
    cdef int distant = 0, node
    for node in pruned.factors[:pruned.count]:
        distant += not part_of(pruned, node).asked
    if distant < FEWEST_WORTH_A_WITNESS or factors.graph.nodes > MOST_DRAWN_FOR_EACH * distant:
        return 0
    if draw_worlds(factors):
        consult_worlds(factors, request, pruned, pool)
        distant -= drop_witnessed(request, pruned)
    if distant >= FEWEST_WORTH_A_WITNESS:
        (<Consistency>Consistency.__new__(Consistency)).search(factors, request, pruned, pool)
        drop_witnessed(request, pruned)
    return 0


cdef int drop_witnessed(Request* request, Pruned* pruned) noexcept:
    """Drop the distant parts not in doubt, making their findings SAFE. Returns how many nodes."""
    cdef int node, before = pruned.count
    cdef Note* part
    pruned.count = 0
    for node in pruned.factors[:before]:
        part = part_of(pruned, node)
        if part.asked or part.doubted:
            pruned.factors[pruned.count] = node
            pruned.count += 1
        elif pruned.notes[node].role == OBSERVED:
            request.named[pruned.finding_of[node]].role = SAFE
    return before - pruned.count
