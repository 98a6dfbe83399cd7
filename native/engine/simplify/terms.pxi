# Factors that own their entries, and the few operations on them that simplifying needs.

cdef double SAME = 1e-14  # entries this close, relatively, differ only by rounding
cdef double SAFE_PRODUCT = 1e-250  # terms are not multiplied if an entry could fall below this


cdef struct Split:  # a term's entries as three axes: those before one, that one, those after
    int64_t outer, size, inner


@cython.final
@cython.internal
@cython.no_gc
cdef class Term:
    """Its axes ascend, and the last varies fastest. Made by `new_term`."""

    cdef Factor shape
    cdef Axis* axes
    cdef int* places  # by axis: where it is among that variable's terms
    cdef double* values
    cdef double low  # no entry above 0 is smaller; the largest is about 1
    cdef bint is_changed, is_gone

    def __dealloc__(self):
        PyMem_Free(self.values)

    cdef inline int axis_of(self, int variable) noexcept:
        cdef int i
        for i in range(self.shape.width):
            if self.axes[i].variable == variable:
                return i
        return -1

    cdef bint covers(self, Term other) noexcept:
        cdef int i
        for i in range(other.shape.width):
            if self.axis_of(other.axes[i].variable) < 0:
                return False
        return True

    cdef Split split_at(self, int axis) noexcept:
        cdef int64_t size = self.axes[axis].states
        cdef int64_t inner = stride_along(&self.shape, self.axes[axis].variable, 1, False)
        return Split(self.shape.entries // (inner * size), size, inner)

    cdef bint supports(self, Split split, int state) noexcept:
        """Whether the state has an entry above 0."""
        cdef int64_t i, j
        for i in range(split.outer):
            for j in range(split.inner):
                if self.values[(i * split.size + state) * split.inner + j]:
                    return True
        return False

    cdef bint is_constant_along(self, int axis) noexcept:
        cdef Split split = self.split_at(axis)
        cdef const double* first
        cdef int64_t i, state, j
        for i in range(split.outer):
            first = self.values + i * split.size * split.inner
            for state in range(1, split.size):
                for j in range(split.inner):
                    if not fabs(first[state * split.inner + j] - first[j]) <= SAME * first[j]:
                        return False
        return True

    cdef void keep_states(self, int axis, const int* states, int count) noexcept:
        """Keep only these states, which ascend. If there is just one, the axis goes."""
        cdef Split split = self.split_at(axis)
        cdef int64_t i, j, kept = 0
        cdef int state
        for i in range(split.outer):
            for state in states[:count]:
                for j in range(split.inner):
                    self.values[kept + j] = self.values[(i * split.size + state) * split.inner + j]
                kept += split.inner
        self.shape.entries, self.axes[axis].states = kept, count
        if count == 1:
            self.shape.width -= 1
            for i in range(axis, self.shape.width):
                self.axes[i], self.places[i] = self.axes[i + 1], self.places[i + 1]

    cdef Term function(self, int of_axis, int by_axis, int* image):
        """1 where the two axes' states go together; or None unless `by_axis` settles the other."""
        cdef Split of = self.split_at(of_axis), by = self.split_at(by_axis)
        cdef int64_t i
        cdef int given, result
        for i in range(by.size):
            image[i] = -1
        for i in range(self.shape.entries):
            if self.values[i]:
                given, result = i // by.inner % by.size, i // of.inner % of.size
                if image[given] not in (-1, result):
                    return None
                image[given] = result
        cdef Axis[2] axes = [self.axes[min(of_axis, by_axis)], self.axes[max(of_axis, by_axis)]]
        cdef Term made = new_term(axes, 2, 0)
        of, by = made.split_at(of_axis > by_axis), made.split_at(by_axis > of_axis)
        for given in range(by.size):
            if image[given] >= 0:
                made.values[given * by.inner + image[given] * of.inner] = 1
        return made

    cdef Term times(self, Term other, int dropped=-1, Semiring semiring=SUM):
        """Their product, less the variable `dropped`. No caller lets it grow too wide."""
        cdef Factor* left = &self.shape
        cdef Factor* right = &other.shape
        cdef Axis axes[MOST_LOOPS]
        cdef Axis axis
        cdef Step step
        cdef int i = 0, j = 0, width = 0
        while i < left.width or j < right.width:
            axis = left.axes[i] if variable_at(left, i) <= variable_at(right, j) else right.axes[j]
            i += variable_at(left, i) == axis.variable
            j += variable_at(right, j) == axis.variable
            axes[width] = axis
            width += axis.variable != dropped
        cdef Term made = new_term(axes, width, 0)
        describe_product(&step, &made.shape, left, right, 1, False, False)
        step.out, step.left, step.right = made.values, self.values, other.values
        step.semiring = semiring
        contract(&step, turns_of(&step))
        return made

    cdef double rescale(self) noexcept:
        """Divide it by a power of two, which is exact, and return the logarithm of that."""
        cdef Range found = range_of(self.values, self.shape.entries)
        cdef int exponent = 0
        cdef int64_t i
        self.low = found.low / found.high / 2 if found.high else 1
        if self.low <= SAFE_PRODUCT or not found.high or 0.5 <= found.high <= 1:
            return 0
        frexp(found.high, &exponent)
        cdef double one = ldexp(1, -exponent // 2), other = ldexp(1, -exponent - -exponent // 2)
        for i in range(self.shape.entries):  # in two halves, since the whole might overflow
            self.values[i] = self.values[i] * one * other
        return exponent * log(2)


cdef Term new_term(const Axis* axes, int width, double value):
    """Its values, axes and places share one allocation."""
    cdef Term made = Term.__new__(Term)
    made.shape.kind, made.shape.axes, made.shape.width = TABLE, <Axis*>axes, width
    cdef int64_t i, entries = <int64_t>entries_over(&made.shape)
    made.values = <double*>PyMem_Malloc(entries * 8 + width * (sizeof(Axis) + sizeof(int)))
    if made.values == NULL:
        raise MemoryError()
    fill(made.values, entries, value)
    made.axes = <Axis*>(made.values + entries)
    for i in range(width):
        made.axes[i] = axes[i]
    made.shape.axes, made.shape.entries, made.places = made.axes, entries, <int*>(made.axes + width)
    return made
