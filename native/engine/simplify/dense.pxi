# Factors that own their entries, and the few operations on them that simplifying needs.

cdef double SAME = 1e-14  # entries this close, relatively, differ only by rounding


cdef struct Split:  # a factor's entries as three axes: those before one, that one, those after
    int64_t outer, size, inner


cdef inline Factor scalar(Axis* room) noexcept:
    """A factor that has no axes yet, and no values."""
    return Factor(TABLE, 0, room, 1, Origin(values=NULL), 0, 0, False)


cdef inline void release(Factor* factor) noexcept:
    PyMem_RawFree(factor.of.values)
    factor.of.values, factor.width = NULL, 0


cdef inline int axis_of(const Factor* factor, int variable) noexcept:
    cdef int i
    for i in range(factor.width):
        if factor.axes[i].variable == variable:
            return i
    return -1


cdef bint covers(const Factor* wide, const Factor* narrow) noexcept:
    cdef int i
    for i in range(narrow.width):
        if axis_of(wide, narrow.axes[i].variable) < 0:
            return False
    return True


cdef Split split_at(const Factor* factor, int axis) noexcept:
    cdef int64_t size = factor.axes[axis].states
    cdef int64_t inner = stride_along(factor, factor.axes[axis].variable, 1, False)
    return Split(factor.entries // (inner * size), size, inner)


cdef int find_support(const Factor* factor, int axis, int* supported) noexcept:
    """List the states along the axis that have an entry above 0. Returns how many there are."""
    cdef Split split = split_at(factor, axis)
    cdef int state, count = 0
    for state in range(split.size):
        supported[count] = state
        count += has_entry(factor.of.values + state * split.inner, split)
    return count


cdef inline bint has_entry(const double* entries, Split split) noexcept:
    cdef int64_t i, j
    for i in range(split.outer):
        for j in range(split.inner):
            if entries[i * split.size * split.inner + j]:
                return True
    return False


cdef bint is_constant_along(const Factor* factor, int axis) noexcept:
    cdef Split split = split_at(factor, axis)
    cdef const double* first
    cdef int64_t i, state, j
    for i in range(split.outer):
        first = factor.of.values + i * split.size * split.inner
        for state in range(1, split.size):
            for j in range(split.inner):
                if not fabs(first[state * split.inner + j] - first[j]) <= SAME * first[j]:
                    return False
    return True


cdef void keep_states(Factor* factor, int axis, const int* states, int count) noexcept:
    """Keep only these states, which ascend. If there is just one, the axis goes."""
    cdef Split split = split_at(factor, axis)
    cdef double* out = factor.of.values
    cdef const double* source
    cdef int64_t i, j
    cdef int k
    for i in range(split.outer):
        for k in range(count):
            source = factor.of.values + (i * split.size + states[k]) * split.inner
            for j in range(split.inner):
                out[j] = source[j]
            out += split.inner
    factor.entries, factor.axes[axis].states = split.outer * count * split.inner, count
    if count == 1:
        factor.width -= 1
        for k in range(axis, factor.width):
            factor.axes[k] = factor.axes[k + 1]


cdef bint find_function(const Factor* factor, int of_axis, int by_axis, int* image) noexcept:
    """Whether, where the factor is above 0, each state of `by_axis` has one state of `of_axis`."""
    cdef Split of = split_at(factor, of_axis), by = split_at(factor, by_axis)
    cdef int64_t i
    cdef int given, result
    for i in range(by.size):
        image[i] = -1
    for i in range(factor.entries):
        if factor.of.values[i]:
            given, result = i // by.inner % by.size, i // of.inner % of.size
            if image[given] not in (-1, result):
                return False
            image[given] = result
    return True


cdef Factor united(const Factor* one, const Factor* other, int dropped, Axis* room) noexcept:
    """The shape of their product, without the variable `dropped` (or -1)."""
    cdef Factor both = scalar(room)
    cdef Axis axis
    cdef int i = 0, j = 0
    while i < one.width or j < other.width:
        axis = one.axes[i] if variable_at(one, i) <= variable_at(other, j) else other.axes[j]
        i += variable_at(one, i) == axis.variable
        j += variable_at(other, j) == axis.variable
        if axis.variable != dropped:
            add_axis(&both, axis.variable, axis.states, 0)
    return both
