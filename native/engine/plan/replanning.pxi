# Planning a request again: with a longer search, or by a recipe that is given.

def replan_greedily(Graph graph not None, Program program not None, double effort):
    """The same request, with up to this much effort for the greedy search."""
    require(program.owner is graph.pool, "the program is for another graph")
    cdef Pool scratch = new_pool()
    cdef Pruned pruned = prune(graph, &program.request, scratch)
    return pruned_program(graph, &program.request, &pruned, effort, scratch)


def replan(Graph graph not None, Program program not None, order, list pairs, sliced):
    """The same request with the `sliced` nodes fixed, as further findings after its own.

    `order` has the other nodes. `pairs` is as a tree gives it, or None for bucket elimination.
    """
    require(program.owner is graph.pool, "the program is for another graph")
    cdef Pool scratch = new_pool()
    cdef Pruned pruned = prune(graph, &program.request, scratch)
    cdef Program made = new_program(graph, &program.request, &pruned)
    fix_slices(made, graph, &pruned, list(sliced))
    pose(made, graph, &pruned, scratch)
    add_steps(made, graph, checked_order(graph, made, order, scratch), pairs, scratch)
    return made


cdef void fix_slices(Program program, Graph graph, Pruned* pruned, list nodes):
    """The sliced nodes become further findings, after pruning, so that the leaves stay the same."""
    cdef int count = program.n_findings, node
    program.findings = <Named*>program.pool.enlarged(
        program.findings, count, count + len(nodes), sizeof(Named)
    )
    for node in nodes:
        require(may_slice(graph, pruned, graph.checked_node(node)), "this node cannot be sliced")
        pruned.notes[node].role, pruned.finding_of[node] = OBSERVED, program.n_findings
        program.findings[program.n_findings] = Named(node, OBSERVED)
        program.n_findings += 1


cdef int* checked_order(Graph graph, Program program, nodes, Pool scratch) except NULL:
    cdef int* variable_of = scratch.integers(graph.nodes, -1)
    cdef int* order = checked_copy(scratch, nodes, program.n_variables, 0, graph.nodes)
    cdef Phase phase = SUMMED
    cdef int i, v
    for v in range(program.n_variables):
        variable_of[program.variables[v].node] = v
    for i in range(program.n_variables):
        v, variable_of[order[i]] = variable_of[order[i]], -1
        require(v >= 0 and program.variables[v].phase >= phase, "this is no order of elimination")
        order[i], phase = v, program.variables[v].phase
    return order
