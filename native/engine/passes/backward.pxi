# The pass in reverse: the gradient of the total by every factor of a finished forward pass.
#
# A factor times its gradient is the posterior over its scope.

cdef enum Readout:  # what the pass adds to its totals
    READ_MARGINALS  # of the wanted variables
    READ_COUNTS  # each table's entries times their derivatives
    READ_TABLE_DERIVATIVES
    READ_LIKELIHOOD_DERIVATIVES


cdef struct Reverse:
    Readout readout
    double* totals  # laid out as the readout needs
    const int64_t* first_state  # by node: where its marginal starts in the totals
    const double* weights  # by lane; for counts, by leaf and then by lane
    double log_weight  # of all the lanes; it is applied before a logarithm can overflow


cdef void backward(State* state, Reverse* reverse) noexcept nogil:
    """The caller has set the gradient of the result."""
    cdef const Factor* factors = state.problem.factors
    cdef const Factor* product
    cdef int step, f
    for step in range(state.schedule.n_steps - 1, -1, -1):
        f = state.schedule.steps[step]
        product = &factors[f]
        if not needs_gradient(product, reverse.readout):
            continue
        if state.bounds[f].rescaled:
            undo_rescaling(state, product, reverse.readout >= READ_TABLE_DERIVATIVES)
        differentiate(state, product, True, reverse.readout)
        differentiate(state, product, False, reverse.readout)
        if finish_step(state, product):
            return
        read_out(state, product.of.product.left, reverse)
        read_out(state, product.of.product.right, reverse)


cdef inline bint needs_gradient(const Factor* factor, Readout readout) noexcept nogil:
    if readout == READ_MARGINALS:
        return factor.leads_home
    cdef Kind sought = LIKELIHOOD if readout == READ_LIKELIHOOD_DERIVATIVES else TABLE
    return is_product(factor) or factor.kind == sought


cdef void undo_rescaling(
    const State* state, const Factor* factor, bint even_at_zeros
) noexcept nogil:
    """Where a factor is 0 its gradient could grow without bound, only to be multiplied by 0."""
    cdef const double* entries = place_of(state, factor)
    cdef const double* scales = entries - state.lanes
    cdef double* gradient = gradient_of(state, factor)
    cdef int64_t i, lane, at
    if state.lanes == 1 and not state.logs and scales[0] == 1:  # the usual case, which vectorises
        if not even_at_zeros:
            for i in range(factor.entries):
                gradient[i] = gradient[i] if entries[i] else 0
        return
    for i in range(factor.entries):
        for lane in range(state.lanes):
            at = i * state.lanes + lane
            if state.logs:
                gradient[at] -= scales[lane]
            else:
                gradient[at] = gradient[at] / scales[lane] if entries[at] or even_at_zeros else 0


cdef inline void differentiate(
    const State* state, const Factor* product, bint of_left, Readout readout
) noexcept nogil:
    """An operand's gradient is the product's gradient times the other operand."""
    cdef const Factor* left = &state.problem.factors[product.of.product.left]
    cdef const Factor* right = &state.problem.factors[product.of.product.right]
    cdef const Factor* operand = left if of_left else right
    if not needs_gradient(operand, readout):
        return
    cdef View view = view_of(state, right if of_left else left)
    cdef Piece piece
    cdef Loop* loop
    cdef int i
    start_piece(&piece, state, gradient_of(state, operand), operand, False)
    piece.step.left, piece.step.right = gradient_of(state, product), view.entries
    describe_product(
        &piece.step, product, left, right, state.lanes,
        view.in_place and not of_left, view.in_place and of_left,
    )
    for i in range(piece.step.count):
        loop = &piece.step.loops[i]
        if of_left:
            loop.out, loop.left = loop.left, loop.out
        else:
            loop.out, loop.left, loop.right = loop.right, loop.out, loop.left
    compute(&piece, product.of.product.work * state.lanes, right.kind != SUM_RULE)


cdef inline void read_out(const State* state, int f, const Reverse* reverse) noexcept nogil:
    cdef const Factor* factor = &state.problem.factors[f]
    cdef const Variable* variable
    cdef int i
    if not needs_gradient(factor, reverse.readout):
        return
    if reverse.readout == READ_MARGINALS:
        for i in range(factor.width):
            variable = &state.problem.variables[factor.axes[i].variable]
            if variable.home == f:
                read_marginal(state, factor, i, reverse.totals + reverse.first_state[variable.node])
    elif not is_product(factor):
        collect(state, factor, reverse)


cdef void collect(const State* state, const Factor* leaf, const Reverse* reverse) noexcept nogil:
    """Add a leaf's counts, or its derivatives, to the totals."""
    cdef double* gradient = gradient_of(state, leaf)
    cdef const double* entries = place_of(state, leaf)
    cdef bint counting = reverse.readout == READ_COUNTS
    cdef int64_t i
    if state.logs:
        for i in range(leaf.entries * state.lanes):
            gradient[i] = exp(gradient[i] + reverse.log_weight + (entries[i] if counting else 0))
    cdef const double* weights = reverse.weights
    if counting:
        weights += (leaf - state.problem.factors) * state.lanes
    scatter_leaf(state, leaf, gradient, weights, counting and not state.logs, reverse.totals)


cdef double* counting_weights(
    const State* state, Graph graph, const double* by_lane, Pool pool
) except NULL:
    """By leaf and lane: the lane's weight, or 0 if nothing at or below the leaf's node is observed.

    Such a node would only count its own table again, which slows EM and feigns data.
    """
    cdef const Problem* problem = state.problem
    cdef int64_t lane, lanes = state.lanes
    cdef double* weights = <double*>pool.zeros(problem.n_leaves * lanes, sizeof(double))
    cdef int* leaf_of = pool.integers(graph.nodes, 0)  # the unit stands in for a pruned node
    cdef int i, f, node, parent
    cdef double* above
    for f in range(problem.n_leaves):
        if problem.factors[f].kind == TABLE:
            leaf_of[problem.factors[f].of.leaf.source] = f
    for i in range(problem.n_findings):
        f = leaf_of[problem.findings[i].node]
        for lane in range(lanes):
            if state.states[i * lanes + lane] >= 0 or problem.findings[i].role == WEIGHTED:
                weights[f * lanes + lane] = by_lane[lane]
    for node in graph.children_first()[:graph.nodes]:
        f = leaf_of[node]
        if f == 0:
            continue
        for parent in graph.scope(node)[:graph.width(node) - 1]:
            above = weights + leaf_of[parent] * lanes
            for lane in range(lanes):
                above[lane] = max(above[lane], weights[f * lanes + lane])
    return weights


cdef void read_marginal(
    const State* state, const Factor* factor, int axis, double* out
) noexcept nogil:
    """Sum the factor times its gradient onto one axis, and normalise. There is one lane."""
    cdef View view = view_of(state, factor)
    cdef Step step
    cdef int64_t states = factor.axes[axis].states
    cdef Factor marginal = factor[0]
    marginal.axes, marginal.width = &factor.axes[axis], 1
    describe_product(&step, &marginal, factor, factor, 1, view.in_place, False)
    step.out, step.left, step.right = out, view.entries, gradient_of(state, factor)
    step.semiring = LOG_SUM if state.logs else SUM
    fill(out, states, -INFINITY if state.logs else 0.0)
    contract(&step, factor.entries)
    normalise_rows(out, states, states, state.logs)
