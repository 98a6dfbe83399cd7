# What the search for arcs works on: rows of codes, and keys for the sets that it has seen.

cdef enum:
    MOST_CELLS = 65536  # in a table that the search counts, so that a cell's number fits 16 bits
    MOST_STATES = 32767


cdef inline uint64_t variable_key(uint64_t variable) noexcept nogil:
    """64 random bits (SplitMix64)."""
    cdef uint64_t bits = (variable + 1) * 0x9E3779B97F4A7C15ULL
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint64_t set_key(const int* members, int count) noexcept nogil:
    """The exclusive or of the members' keys (Zobrist). Two sets share one by a chance of 2^-64."""
    cdef uint64_t key = 0
    cdef int i
    for i in range(count):
        key ^= variable_key(members[i])
    return key


@cython.final
cdef class CodedRows:
    """A checked copy of weighted rows without gaps: a line of codes for each variable."""

    cdef Pool pool
    cdef cnp.ndarray array  # in which the codes lie
    cdef int variables
    cdef Py_ssize_t rows
    cdef int* sizes
    cdef double* weights
    cdef double total  # of the weights

    def __cinit__(self, codes, weights, sizes):
        self.pool, self.variables, self.rows = new_pool(), len(sizes), len(weights)
        self.array = codes = np.array(codes, np.int16, order="C")
        require(codes.size and codes.shape == (self.variables, self.rows), "the shape is wrong")
        require(codes.min() >= 0 and (codes.max(axis=1) < sizes).all(), "a code is out of range")
        require(0 < np.min(weights) and np.max(weights) < 1e200, "a weight is out of range")
        self.sizes = checked_copy(self.pool, sizes, self.variables, 1, MOST_STATES)
        self.weights = <double*>checked_matrix(self.pool, [weights], np.float64, 1, self.rows)
        self.total = np.sum(weights)

    cdef inline int16_t* line(self, int variable) noexcept nogil:
        return <int16_t*>cnp.PyArray_DATA(self.array) + variable * self.rows

    cdef double table_size(self, const int* members, int count) noexcept nogil:
        return joint_states(self.sizes, members, count)


def count_side_by_side(codes, sizes, contexts, Py_ssize_t lines, weights):
    """The rows' weights by context, and then by the states of each line of `codes` in turn.

    A row's context is below `lines`. A context or a code of -1 is not counted.
    """
    cdef Pool pool = new_pool()
    cdef Py_ssize_t row, rows = len(weights), count = len(sizes), width = np.sum(sizes)
    cdef const int* context = checked_copy(pool, contexts, rows, -1, lines)
    cdef const int* states = checked_copy(pool, sizes, count, 1, 2**31)
    cdef const int* line = <int*>checked_matrix(pool, codes, np.intc, count, rows)
    cdef const double* weight = <double*>checked_matrix(pool, [weights], np.float64, 1, rows)
    cdef cnp.ndarray counts = np.zeros((lines, width)).ravel()
    cdef double* table = floats_of(counts)
    cdef int size
    with nogil:
        for size in states[:count]:
            for row in range(rows):
                if context[row] >= 0 and 0 <= line[row] < size:
                    table[context[row] * width + line[row]] += weight[row]
            line, table = line + rows, table + size
    return counts
