# The forward pass: every product in turn, without ever losing a number to underflow.
#
# Each factor carries bounds on its entries that are not zero. While those lie within LEAST and
# MOST, no product of two factors can underflow or overflow, and nothing has to be looked at. Only
# when a bound strays is the factor scanned and rescaled. If its entries then span more than that
# range, the pass gives up, and is run again in logarithms.

cdef double LEAST = 1e-120, MOST = 1e15


cdef void forward(State* state) noexcept nogil:
    """Leave the result, divided by its sum, in its place."""
    if not try_forward(state):
        state.logs = True
        try_forward(state)


cdef bint try_forward(State* state) noexcept nogil:
    cdef const Factor* factors = state.problem.factors
    cdef const Factor* factor
    cdef int step, f, last = state.schedule.n_steps - 1
    cdef Range found
    fill(state.log_scales, state.lanes, 0)
    for step in range(last + 1):
        f = state.schedule.steps[step]
        factor = &factors[f]
        if not (prepare(state, factor.of.product.left) and prepare(state, factor.of.product.right)):
            return False
        multiply(state, factor)
        if finish_step(state, factor):
            return True
        found = product_range(state, factor)
        state.bounds[f].rescaled = step == last or state.logs or not is_in_range(found)
        if state.bounds[f].rescaled:
            found = rescale(state, factor, step == last)
            if step < last and not state.logs and not is_in_range(found):
                return False
        state.bounds[f].range = found
    return True


cdef inline bint finish_step(const State* state, const Factor* product) noexcept nogil:
    """Count its work as done. Returns whether the pass has been interrupted."""
    state.watch.unreported += product.of.product.work
    return state.watch.stopped


cdef inline bint is_in_range(Range found) noexcept nogil:
    return found.low >= LEAST and found.high <= MOST


cdef inline bint prepare(State* state, int operand) noexcept nogil:
    """Make an operand ready, if it is a leaf. False if its entries call for logarithms."""
    cdef const Factor* factor = &state.problem.factors[operand]
    if is_product(factor):
        return True
    state.bounds[operand].range = prepare_leaf(state, factor)
    return state.logs or is_in_range(state.bounds[operand].range)


cdef inline void start_piece(
    Piece* piece, const State* state, double* out, const Factor* shape, bint maximise
) noexcept nogil:
    piece.step.out, piece.entries = out, shape.entries * state.lanes
    piece.step.semiring = <Semiring>(2 * state.logs + maximise)
    piece.threads, piece.is_main, piece.watch = state.threads, True, state.watch


cdef inline void multiply(const State* state, const Factor* product) noexcept nogil:
    cdef const Factor* factors = state.problem.factors
    cdef const Factor* one = &factors[product.of.product.left]
    cdef const Factor* other = &factors[product.of.product.right]
    cdef View left = view_of(state, one), right = view_of(state, other)
    cdef Piece piece
    start_piece(&piece, state, place_of(state, product), product, product.kind == MAX_PRODUCT)
    piece.step.left, piece.step.right = left.entries, right.entries
    describe_product(&piece.step, product, one, other, state.lanes, left.in_place, right.in_place)
    cdef double work = product.of.product.work
    if work >= FEWEST_SPARSE_ENTRIES and other.kind != SUM_RULE:
        if multiply_sparsely(state, one, other, work, &piece):
            return
    compute(&piece, work * state.lanes, other.kind != SUM_RULE)


cdef bint multiply_sparsely(
    const State* state, const Factor* left, const Factor* right, double work, Piece* piece
) noexcept nogil:
    """False unless an operand is a sparse table, and most of the work is reading that."""
    cdef const Factor* table = right if right.entries > left.entries else left
    if table.kind != TABLE or state.lanes > 1 or piece.step.semiring != SUM:
        return False
    cdef const SparseTable* sparse = &state.surveys[state.table_of[table.of.leaf.source]].sparse
    if sparse.spans == NULL or work > 2 * table.entries:
        return False
    if table == right:
        swap_operands(&piece.step)
    fill(piece.step.out, piece.entries, 0)
    spend(state.watch, work)
    return contract_sparsely(&piece.step, sparse)


cdef inline Range product_range(const State* state, const Factor* product) noexcept nogil:
    cdef Range left = state.bounds[product.of.product.left].range
    cdef Range right = state.bounds[product.of.product.right].range
    cdef double terms = product.of.product.work / product.entries
    return Range(left.low * right.low, left.high * right.high * terms)


cdef Range rescale(State* state, const Factor* factor, bint by_sum) noexcept nogil:
    """Divide each lane by its largest entry, or by its sum. A lane of zeros stays as it is."""
    cdef int64_t lanes = state.lanes, lane, i
    cdef double* entries = place_of(state, factor)
    cdef double* scales = entries - lanes
    cdef double nothing = -INFINITY if state.logs else 0.0, low = 1, entry
    if lanes == 1 and not by_sum and not state.logs:
        return rescale_one_lane(state, entries, factor.entries)
    fill(scales, lanes, nothing)
    for i in range(factor.entries):
        for lane in range(lanes):
            entry = entries[i * lanes + lane]
            if by_sum:
                scales[lane] = log_add(scales[lane], entry) if state.logs else scales[lane] + entry
            else:
                scales[lane] = max(scales[lane], entry)
    for lane in range(lanes):
        if scales[lane] == nothing:
            scales[lane], state.log_totals[lane] = NEUTRAL[state.logs], -INFINITY
        else:
            state.log_scales[lane] += scales[lane] if state.logs else log(scales[lane])
            state.log_totals[lane] = state.log_scales[lane]
    for i in range(factor.entries):
        for lane in range(lanes):
            entry = entries[i * lanes + lane]
            entry = entry - scales[lane] if state.logs else entry / scales[lane]
            entries[i * lanes + lane] = entry
            low = min(low, entry if entry > 0 else 1.0)
    return Range(low, 1)


cdef Range rescale_one_lane(State* state, double* entries, int64_t count) noexcept nogil:
    """The usual case. Bounds are pessimistic, so a look often shows that nothing has to change."""
    cdef Range found = range_of(entries, count)
    cdef bint is_fine = found.high == 0 or (1e-20 < found.high < 1e3 and found.low > LEAST)
    cdef double scale = 1 if is_fine else found.high
    cdef int64_t i
    (entries - 1)[0] = scale
    if scale != 1:
        state.log_scales[0] += log(scale)
        for i in range(count):
            entries[i] /= scale
    return Range(found.low / scale, found.high / scale) if found.high else Range(1, 1)
