# What the steps of one pass share, and how the leaves' numbers get into and out of it.

cdef enum:
    MOST_LANES = 256

cdef double[2] NEUTRAL = [1.0, 0.0]  # the unit factor: as a number, and as a logarithm
cdef Factor UNIT_FACTOR  # all 0, and so with no axes. A product with it is a copy


cdef struct Bounds:
    Range range
    bint rescaled


cdef struct State:
    const Problem* problem
    const Schedule* schedule
    const double* values
    const Survey* surveys  # by table
    const int* table_of  # by factor of the graph
    const int64_t* states  # by finding, and then by lane; negative where a mask has no state
    const double* likelihoods
    int64_t lanes  # rows that are computed side by side, as the fastest axis of every factor
    bint logs  # the arena holds logarithms
    bint keep  # every factor is kept, for a pass in reverse
    int threads
    Watch* watch
    double* arena
    Bounds* bounds  # by factor
    double* log_scales  # by lane: ln of all that its factors have been divided by
    double* log_totals  # the same, but -inf where the result is 0


cdef inline bint is_in_place(const State* state, const Factor* factor) noexcept nogil:
    """Whether a factor is read where it lies, with no copy in the arena."""
    if factor.kind == TABLE or factor.kind == LIKELIHOOD:
        return not state.logs and (state.lanes == 1 or factor.of.leaf.n_fixed == 0)
    return not is_stored(factor)


cdef inline double* place_of(const State* state, const Factor* factor) noexcept nogil:
    return state.arena + (factor.kept if state.keep else factor.stacked) * state.lanes


cdef inline double* gradient_of(const State* state, const Factor* factor) noexcept nogil:
    """Gradients take the places that factors have in a pass that keeps nothing."""
    return state.arena + factor.stacked * state.lanes


cdef inline const double* source_of(const State* state, const Factor* leaf) noexcept nogil:
    return state.values if leaf.kind == TABLE else state.likelihoods


cdef inline void find_starts(
    const State* state, const Leaf* leaf, int64_t lanes, int64_t* starts
) noexcept nogil:
    """Where the leaf's entries start in the first lanes, given the states of its fixed axes."""
    cdef int64_t lane, stride
    cdef const int64_t* states
    cdef int i
    for lane in range(lanes):
        starts[lane] = leaf.start
    for i in range(leaf.n_fixed):
        states, stride = state.states + leaf.fixed[i].finding * state.lanes, leaf.fixed[i].stride
        for lane in range(lanes):
            starts[lane] += states[lane] * stride


cdef inline View view_of(const State* state, const Factor* factor) noexcept nogil:
    cdef int64_t start
    if not is_stored(factor):
        return View(&NEUTRAL[state.logs], True)
    if is_in_place(state, factor):
        find_starts(state, &factor.of.leaf, 1, &start)
        return View(<double*>source_of(state, factor) + start, True)
    return View(place_of(state, factor), False)


cdef Range prepare_leaf(const State* state, const Factor* leaf) noexcept nogil:
    """Copy a leaf into the arena, unless it is read in place. Returns bounds on its entries."""
    if not is_in_place(state, leaf):
        load_leaf(state, leaf, place_of(state, leaf))
    if leaf.kind == TABLE:
        return state.surveys[state.table_of[leaf.of.leaf.source]].range
    if leaf.kind == LIKELIHOOD and leaf.of.leaf.n_fixed == 0:
        return bounds_of(state.likelihoods + leaf.of.leaf.start, leaf.entries)
    if leaf.kind == LIKELIHOOD:
        return bounds_of(state.likelihoods, state.problem.n_likelihoods)
    return Range(1, 1)


cdef void write_mask(const State* state, const Factor* mask, double* out) noexcept nogil:
    cdef const int64_t* found = state.states + mask.of.leaf.source * state.lanes
    cdef double one = NEUTRAL[state.logs], zero = -INFINITY if state.logs else 0.0
    cdef int64_t lanes = state.lanes, lane, entry
    cdef double[2] choices = [zero, one]  # looked up, because a branch would be mispredicted
    for lane in range(lanes):
        out[lane] = choices[found[lane] < 0]
    for entry in range(1, mask.entries):
        memcpy(out + entry * lanes, out, lanes * sizeof(double))
    for lane in range(lanes):
        out[max(found[lane], 0) * lanes + lane] = one


cdef void load_leaf(const State* state, const Factor* leaf, double* out) noexcept nogil:
    cdef int64_t starts[MOST_LANES]
    cdef const double* source = source_of(state, leaf)
    cdef int64_t i, lane, lanes = state.lanes
    cdef Step step
    cdef Cursor at
    if leaf.kind == MASK:
        write_mask(state, leaf, out)
        return
    find_starts(state, &leaf.of.leaf, lanes, starts)
    describe_product(&step, leaf, leaf, &UNIT_FACTOR, 1, True, True)
    start_cursor(&at, &step)
    while True:
        for lane in range(lanes):
            out[at.out * lanes + lane] = source[starts[lane] + at.left]
        if not advance(&at, &step, 0):
            break
    if state.logs:
        for i in range(leaf.entries * lanes):
            out[i] = safe_log(out[i])


cdef void scatter_leaf(
    const State* state, const Factor* leaf, const double* entries, const double* weights,
    bint times_source, double* totals,
) noexcept nogil:
    """The reverse of loading: add the entries, weighted by lane, to totals laid out as its source.

    A gradient may be infinite where its factor is 0, so `times_source` skips those entries.
    """
    cdef int64_t starts[MOST_LANES]
    cdef const double* source = source_of(state, leaf)
    cdef int64_t lane, lanes = state.lanes, entry
    cdef const double* line  # one entry, in every lane
    cdef double total
    cdef Step step
    cdef Cursor at
    find_starts(state, &leaf.of.leaf, lanes, starts)
    describe_product(&step, leaf, leaf, &UNIT_FACTOR, 1, True, True)
    start_cursor(&at, &step)
    while True:
        line = entries + at.out * lanes
        if leaf.of.leaf.n_fixed == 0:
            entry, total = starts[0] + at.left, weighted_sum(line, weights, lanes)
            if not times_source or source[entry]:
                totals[entry] += total * source[entry] if times_source else total
        else:
            for lane in range(lanes):
                entry, total = starts[lane] + at.left, line[lane] * weights[lane]
                if not times_source or source[entry]:
                    totals[entry] += total * source[entry] if times_source else total
        if not advance(&at, &step, 0):
            return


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
