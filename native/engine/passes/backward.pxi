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


cdef void backward(Pass sweep, Reverse* reverse) noexcept nogil:
    """The caller has set the gradient of the result."""
    cdef const Factor* factors = sweep.program.factors
    cdef const Factor* product
    cdef int step, f
    for step in range(sweep.program.n_steps - 1, -1, -1):
        f = sweep.program.steps[step]
        product = &factors[f]
        if not needs_gradient(product, reverse.readout):
            continue
        if sweep.bounds[f].rescaled:
            undo_rescaling(sweep, product, reverse.readout >= READ_TABLE_DERIVATIVES)
        differentiate(sweep, product, True, reverse.readout)
        differentiate(sweep, product, False, reverse.readout)
        if finish_step(sweep, product):
            return
        read_out(sweep, product.of.product.left, reverse)
        read_out(sweep, product.of.product.right, reverse)


cdef inline bint needs_gradient(const Factor* factor, Readout readout) noexcept nogil:
    if readout == READ_MARGINALS:
        return factor.leads_home
    cdef Kind sought = LIKELIHOOD if readout == READ_LIKELIHOOD_DERIVATIVES else TABLE
    return is_product(factor) or factor.kind == sought


cdef void undo_rescaling(Pass sweep, const Factor* factor, bint even_at_zeros) noexcept nogil:
    """Where a factor is 0 its gradient could grow without bound, only to be multiplied by 0."""
    cdef const double* entries = place_of(sweep, factor)
    cdef const double* scales = entries - sweep.lanes
    cdef double* gradient = gradient_of(sweep, factor)
    cdef int64_t i, lane, at
    if sweep.lanes == 1 and not sweep.logs and scales[0] == 1:  # the usual case, which vectorises
        if not even_at_zeros:
            for i in range(factor.entries):
                gradient[i] = gradient[i] if entries[i] else 0
        return
    for i in range(factor.entries):
        for lane in range(sweep.lanes):
            at = i * sweep.lanes + lane
            if sweep.logs:
                gradient[at] -= scales[lane]
            else:
                gradient[at] = gradient[at] / scales[lane] if entries[at] or even_at_zeros else 0


cdef inline void differentiate(
    Pass sweep, const Factor* product, bint of_left, Readout readout
) noexcept nogil:
    """An operand's gradient is the product's gradient times the other operand."""
    cdef const Factor* left = &sweep.program.factors[product.of.product.left]
    cdef const Factor* right = &sweep.program.factors[product.of.product.right]
    cdef const Factor* operand = left if of_left else right
    if not needs_gradient(operand, readout):
        return
    cdef View view = view_of(sweep, right if of_left else left)
    cdef Piece piece
    cdef Loop* loop
    cdef int i
    start_piece(&piece, sweep, gradient_of(sweep, operand), operand, False)
    piece.step.left, piece.step.right = gradient_of(sweep, product), view.entries
    describe_product(
        &piece.step, product, left, right, sweep.lanes,
        view.in_place and not of_left, view.in_place and of_left,
    )
    for i in range(piece.step.count):
        loop = &piece.step.loops[i]
        if of_left:
            loop.out, loop.left = loop.left, loop.out
        else:
            loop.out, loop.left, loop.right = loop.right, loop.out, loop.left
    compute(&piece, product.of.product.work * sweep.lanes, right.kind != SUM_RULE)


cdef inline void read_out(Pass sweep, int f, const Reverse* reverse) noexcept nogil:
    cdef const Factor* factor = &sweep.program.factors[f]
    cdef const Variable* variable
    cdef int i
    if not needs_gradient(factor, reverse.readout):
        return
    if reverse.readout == READ_MARGINALS:
        for i in range(factor.width):
            variable = &sweep.program.variables[factor.axes[i].variable]
            if variable.home == f:
                read_marginal(sweep, factor, i, reverse.totals + reverse.first_state[variable.node])
    elif not is_product(factor):
        collect(sweep, factor, reverse)


cdef void collect(Pass sweep, const Factor* leaf, const Reverse* reverse) noexcept nogil:
    """The reverse of loading: add a leaf's counts, or its derivatives, to the totals."""
    cdef double* gradient = gradient_of(sweep, leaf)
    cdef const double* source = source_of(sweep, leaf)
    cdef const double* weights = reverse.weights
    cdef int64_t starts[MOST_LANES]
    cdef int64_t i, lane, lanes = sweep.lanes
    cdef double total
    cdef Step step
    cdef Cursor at
    if reverse.readout == READ_COUNTS:
        weights += (leaf - sweep.program.factors) * lanes
    if sweep.logs:
        if reverse.readout == READ_COUNTS:
            add_to(gradient, place_of(sweep, leaf), leaf.entries * lanes)
        for i in range(leaf.entries * lanes):
            gradient[i] = exp(gradient[i] + reverse.log_weight)
    if sweep.logs or reverse.readout != READ_COUNTS:
        source = NULL
    find_starts(sweep, &leaf.of.leaf, lanes, starts)
    describe_product(&step, leaf, leaf, &UNIT_FACTOR, 1, True, True)
    start_cursor(&at, &step)
    while True:
        if leaf.of.leaf.n_fixed == 0:
            total = weighted_sum(gradient + at.out * lanes, weights, lanes)
            add_entry(reverse.totals, starts[0] + at.left, total, source)
        else:
            for lane in range(lanes):
                total = gradient[at.out * lanes + lane] * weights[lane]
                add_entry(reverse.totals, starts[lane] + at.left, total, source)
        if not advance(&at, &step, 0):
            return


cdef inline void add_entry(
    double* totals, int64_t entry, double gradient, const double* times
) noexcept nogil:
    """`times` may be NULL. Where it is 0 the gradient may be infinite, and nothing is added."""
    if times == NULL:
        totals[entry] += gradient
    elif times[entry]:
        totals[entry] += gradient * times[entry]


cdef inline double weighted_sum(
    const double* entries, const double* weights, int64_t count
) noexcept nogil:
    """Several sums side by side, so that they overlap."""
    cdef double[16] sums
    cdef double total = 0
    cdef int64_t i, j, whole = count // 16 * 16
    fill(sums, 16, 0)
    for i in range(0, whole, 16):
        for j in range(16):
            sums[j] += entries[i + j] * weights[i + j]
    if whole:
        for j in range(4):
            total += (sums[j] + sums[j + 4]) + (sums[j + 8] + sums[j + 12])
    for i in range(whole, count):
        total += entries[i] * weights[i]
    return total


cdef double* counting_weights(Pass sweep, const double* by_lane) except NULL:
    """By leaf and lane: the lane's weight, or 0 if nothing at or below the leaf's node is observed.

    Such a node would only count its own table again, which slows EM and feigns data.
    """
    cdef Program program = sweep.program
    cdef Graph graph = sweep.tables.graph
    cdef int64_t lane, lanes = sweep.lanes
    cdef double* weights = <double*>sweep.pool.zeros(program.n_leaves * lanes, sizeof(double))
    cdef int* leaf_of = sweep.pool.integers(graph.nodes, 0)  # the unit stands in for a pruned node
    cdef int i, f, node, parent
    cdef double* above
    for f in range(program.n_leaves):
        if program.factors[f].kind == TABLE:
            leaf_of[program.factors[f].of.leaf.source] = f
    for i in range(program.n_findings):
        f = leaf_of[program.findings[i].node]
        for lane in range(lanes):
            if sweep.observed[i * lanes + lane] >= 0 or program.findings[i].role == WEIGHTED:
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


cdef void read_marginal(Pass sweep, const Factor* factor, int axis, double* out) noexcept nogil:
    """Sum the factor times its gradient onto one axis, and normalise. There is one lane."""
    cdef View view = view_of(sweep, factor)
    cdef Step step
    cdef int64_t states = factor.axes[axis].states
    cdef Factor marginal = factor[0]
    marginal.axes, marginal.width = &factor.axes[axis], 1
    describe_product(&step, &marginal, factor, factor, 1, view.in_place, False)
    step.out, step.left, step.right = out, view.entries, gradient_of(sweep, factor)
    step.semiring = LOG_SUM if sweep.logs else SUM
    fill(out, states, -INFINITY if sweep.logs else 0.0)
    contract(&step, factor.entries)
    normalise_rows(out, states, states, sweep.logs)
