# The forward pass: every product in turn, without ever losing a number to underflow.
#
# Each factor carries bounds on its entries that are not zero. While those lie within LEAST and
# MOST, no product of two factors can underflow or overflow, and nothing has to be looked at. Only
# when a bound strays is the factor scanned and rescaled. If its entries then span more than that
# range, the pass gives up, and is run again in logarithms.

cdef double LEAST = 1e-120, MOST = 1e15


cdef void forward(Pass sweep) noexcept nogil:
    """Leave the result, divided by its sum, in its place."""
    if not try_forward(sweep):
        sweep.logs = True
        try_forward(sweep)


cdef bint try_forward(Pass sweep) noexcept nogil:
    cdef const Factor* factors = sweep.program.factors
    cdef const Factor* factor
    cdef int step, f, last = sweep.program.n_steps - 1
    cdef Range found
    fill(sweep.lane_scales, sweep.lanes, 0)
    for step in range(last + 1):
        f = sweep.program.steps[step]
        factor = &factors[f]
        if not (prepare(sweep, factor.of.product.left) and prepare(sweep, factor.of.product.right)):
            return False
        multiply(sweep, factor)
        if finish_step(sweep, factor):
            return True
        found = product_range(sweep, factor)
        sweep.bounds[f].rescaled = step == last or sweep.logs or not is_in_range(found)
        if sweep.bounds[f].rescaled:
            found = rescale(sweep, factor, step == last)
            if step < last and not sweep.logs and not is_in_range(found):
                return False
        sweep.bounds[f].range = found
    return True


cdef inline bint finish_step(Pass sweep, const Factor* product) noexcept nogil:
    """Count its work as done. Returns whether the pass has been interrupted."""
    sweep.watch.unreported += product.of.product.work
    return sweep.watch.stopped


cdef inline bint is_in_range(Range found) noexcept nogil:
    return found.low >= LEAST and found.high <= MOST


cdef inline bint prepare(Pass sweep, int operand) noexcept nogil:
    """Make an operand ready, if it is a leaf. False if its entries call for logarithms."""
    cdef const Factor* factor = &sweep.program.factors[operand]
    if is_product(factor):
        return True
    if not is_in_place(sweep, factor):
        load_leaf(sweep, factor, place_of(sweep, factor))
    sweep.bounds[operand].range = leaf_range(sweep, factor)
    return sweep.logs or is_in_range(sweep.bounds[operand].range)


cdef inline void start_piece(
    Piece* piece, Pass sweep, double* out, const Factor* shape, bint maximise
) noexcept nogil:
    piece.step.out, piece.entries = out, shape.entries * sweep.lanes
    piece.step.semiring = <Semiring>(2 * sweep.logs + maximise)
    piece.threads, piece.is_main, piece.watch = sweep.threads, True, <void*>sweep.watch


cdef inline void multiply(Pass sweep, const Factor* product) noexcept nogil:
    cdef const Factor* factors = sweep.program.factors
    cdef const Factor* one = &factors[product.of.product.left]
    cdef const Factor* other = &factors[product.of.product.right]
    cdef View left = view_of(sweep, one), right = view_of(sweep, other)
    cdef Piece piece
    start_piece(&piece, sweep, place_of(sweep, product), product, product.kind == MAX_PRODUCT)
    piece.step.left, piece.step.right = left.entries, right.entries
    describe_product(&piece.step, product, one, other, sweep.lanes, left.in_place, right.in_place)
    cdef double work = product.of.product.work
    if work >= FEWEST_SPARSE_ENTRIES and other.kind != SUM_RULE:
        if multiply_sparsely(sweep, one, other, work, &piece):
            return
    compute(&piece, work * sweep.lanes, other.kind != SUM_RULE)


cdef bint multiply_sparsely(
    Pass sweep, const Factor* left, const Factor* right, double work, Piece* piece
) noexcept nogil:
    """False unless an operand is a sparse table, and most of the work is reading that."""
    cdef const Factor* table = right if right.entries > left.entries else left
    if table.kind != TABLE or sweep.lanes > 1 or piece.step.semiring != SUM:
        return False
    cdef const SparseTable* sparse = &sweep.tables.survey_of(table.of.leaf.source).sparse
    if sparse.spans == NULL or work > 2 * table.entries:
        return False
    if table == right:
        swap_operands(&piece.step)
    fill(piece.step.out, piece.entries, 0)
    sweep.watch.spend(work)
    return contract_sparsely(&piece.step, sparse)


cdef inline Range product_range(Pass sweep, const Factor* product) noexcept nogil:
    cdef Range left = sweep.bounds[product.of.product.left].range
    cdef Range right = sweep.bounds[product.of.product.right].range
    cdef double terms = product.of.product.work / product.entries
    return Range(left.low * right.low, left.high * right.high * terms)


cdef Range rescale(Pass sweep, const Factor* factor, bint by_sum) noexcept nogil:
    """Divide each lane by its largest entry, or by its sum. A lane of zeros stays as it is."""
    cdef int64_t lanes = sweep.lanes, lane, i
    cdef double* entries = place_of(sweep, factor)
    cdef double* scales = entries - lanes
    cdef double nothing = -INFINITY if sweep.logs else 0.0, low = 1, entry
    if lanes == 1 and not by_sum and not sweep.logs:
        return rescale_one_lane(sweep, entries, factor.entries)
    fill(scales, lanes, nothing)
    for i in range(factor.entries):
        for lane in range(lanes):
            entry = entries[i * lanes + lane]
            if by_sum:
                scales[lane] = log_add(scales[lane], entry) if sweep.logs else scales[lane] + entry
            else:
                scales[lane] = max(scales[lane], entry)
    for lane in range(lanes):
        if scales[lane] == nothing:
            scales[lane], sweep.lane_totals[lane] = NEUTRAL[sweep.logs], -INFINITY
        else:
            sweep.lane_scales[lane] += scales[lane] if sweep.logs else log(scales[lane])
            sweep.lane_totals[lane] = sweep.lane_scales[lane]
    for i in range(factor.entries):
        for lane in range(lanes):
            entry = entries[i * lanes + lane]
            entry = entry - scales[lane] if sweep.logs else entry / scales[lane]
            entries[i * lanes + lane] = entry
            low = min(low, entry if entry > 0 else 1.0)
    return Range(low, 1)


cdef Range rescale_one_lane(Pass sweep, double* entries, int64_t count) noexcept nogil:
    """The usual case. Bounds are pessimistic, so a look often shows that nothing has to change."""
    cdef Range found = range_of(entries, count)
    cdef bint is_fine = found.high == 0 or (1e-20 < found.high < 1e3 and found.low > LEAST)
    cdef double scale = 1 if is_fine else found.high
    cdef int64_t i
    (entries - 1)[0] = scale
    if scale != 1:
        sweep.lane_scales[0] += log(scale)
        for i in range(count):
            entries[i] /= scale
    return Range(found.low / scale, found.high / scale) if found.high else Range(1, 1)
