# Where a pass's factors lie, and how the leaves' numbers get into it.

cdef enum:
    MOST_LANES = 256

cdef double[2] NEUTRAL = [1.0, 0.0]  # the unit factor: as a number, and as a logarithm
cdef Factor UNIT_FACTOR  # all 0, and so with no axes. A product with it is a copy


cdef struct Bounds:
    Range range
    bint rescaled


cdef inline bint is_in_place(Pass sweep, const Factor* factor) noexcept nogil:
    """Whether a factor is read where it lies, with no copy in the arena."""
    if factor.kind == TABLE or factor.kind == LIKELIHOOD:
        return not sweep.logs and (sweep.lanes == 1 or factor.of.leaf.n_fixed == 0)
    return not is_stored(factor)


cdef inline double* place_of(Pass sweep, const Factor* factor) noexcept nogil:
    return sweep.arena + (factor.kept if sweep.keep else factor.stacked) * sweep.lanes


cdef inline double* gradient_of(Pass sweep, const Factor* factor) noexcept nogil:
    """Gradients take the places that factors have in a pass that keeps nothing."""
    return sweep.arena + factor.stacked * sweep.lanes


cdef inline const double* source_of(Pass sweep, const Factor* leaf) noexcept nogil:
    return sweep.tables.values if leaf.kind == TABLE else sweep.likelihoods


cdef inline void find_starts(
    Pass sweep, const Leaf* leaf, int64_t lanes, int64_t* starts
) noexcept nogil:
    """Where the leaf's entries start in the first lanes, given the states of its fixed axes."""
    cdef int64_t lane
    cdef Axis axis
    for lane in range(lanes):
        starts[lane] = leaf.start
    for axis in leaf.fixed[:leaf.n_fixed]:
        for lane in range(lanes):
            starts[lane] += sweep.observed[axis.variable * sweep.lanes + lane] * axis.stride


cdef inline View view_of(Pass sweep, const Factor* factor) noexcept nogil:
    cdef int64_t start
    if not is_stored(factor):
        return View(&NEUTRAL[sweep.logs], True)
    if is_in_place(sweep, factor):
        find_starts(sweep, &factor.of.leaf, 1, &start)
        return View(<double*>source_of(sweep, factor) + start, True)
    return View(place_of(sweep, factor), False)


cdef inline Range leaf_range(Pass sweep, const Factor* leaf) noexcept nogil:
    if leaf.kind == TABLE:
        return sweep.tables.survey_of(leaf.of.leaf.source).range
    if leaf.kind == LIKELIHOOD and leaf.of.leaf.n_fixed == 0:
        return bounds_of(sweep.likelihoods + leaf.of.leaf.start, leaf.entries)
    if leaf.kind == LIKELIHOOD:
        return bounds_of(sweep.likelihoods, sweep.program.n_likelihoods)
    return Range(1, 1)


cdef void write_mask(Pass sweep, const Factor* mask, double* out) noexcept nogil:
    cdef const int64_t* found = sweep.observed + mask.of.leaf.source * sweep.lanes
    cdef double one = NEUTRAL[sweep.logs], zero = -INFINITY if sweep.logs else 0.0
    cdef int64_t lanes = sweep.lanes, lane, entry
    cdef double[2] choices = [zero, one]  # looked up, because a branch would be mispredicted
    for lane in range(lanes):
        out[lane] = choices[found[lane] < 0]
    for entry in range(1, mask.entries):
        memcpy(out + entry * lanes, out, lanes * sizeof(double))
    for lane in range(lanes):
        out[max(found[lane], 0) * lanes + lane] = one


cdef void load_leaf(Pass sweep, const Factor* leaf, double* out) noexcept nogil:
    cdef int64_t starts[MOST_LANES]
    cdef const double* source = source_of(sweep, leaf)
    cdef int64_t i, lane, lanes = sweep.lanes
    cdef Step step
    cdef Cursor at
    if leaf.kind == MASK:
        write_mask(sweep, leaf, out)
        return
    find_starts(sweep, &leaf.of.leaf, lanes, starts)
    describe_product(&step, leaf, leaf, &UNIT_FACTOR, 1, True, True)
    start_cursor(&at, &step)
    cdef Loop inner = step.loops[0]
    while True:
        for i in range(inner.length):
            for lane in range(lanes):
                out[(at.out + i) * lanes + lane] = source[starts[lane] + at.left + i * inner.left]
        if not advance(&at, &step, 1):
            break
    if sweep.logs:
        for i in range(leaf.entries * lanes):
            out[i] = safe_log(out[i])
