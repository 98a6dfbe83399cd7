# Small numeric functions that several parts use.

ctypedef fused Addend:
    double
    uint64_t

ctypedef fused Code:
    int16_t
    int


cdef inline void fill(double* entries, int64_t count, double value) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        entries[i] = value


cdef inline void add_to(Addend* totals, const Addend* terms, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        totals[i] += terms[i]


cdef inline double log_add(double a, double b) noexcept nogil:
    cdef double high = max(a, b), low = min(a, b)
    return high if low == -INFINITY or high - low > 40 else high + log1p(exp(low - high))


cdef inline void add_scaled(
    double* sums, const double* terms, double by, int64_t count
) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        sums[i] += by * terms[i]


cdef void normalise_rows(double* joint, int64_t entries, int64_t columns, bint logs) noexcept nogil:
    """Turn a joint into a conditional, and logarithms into plain numbers. Zeros stay zeros."""
    cdef double* row
    cdef double top, total
    cdef int64_t r, i
    for r in range(entries // columns):
        row, top, total = joint + r * columns, -INFINITY, 0
        if logs:
            for i in range(columns):
                top = max(top, row[i])
        for i in range(columns):
            if logs:
                row[i] = exp(row[i] - top) if top > -INFINITY else 0
            total += row[i]
        if total > 0:
            for i in range(columns):
                row[i] /= total


cdef void extend_cells(int* cells, const Code* codes, int64_t rows, int states) noexcept nogil:
    """Give each row's cell in a table one more axis, the fastest. A gap leaves the row at -1."""
    cdef int64_t row
    for row in range(rows):
        cells[row] = -1 if (cells[row] | codes[row]) < 0 else cells[row] * states + codes[row]


cdef inline double safe_log(double value) noexcept nogil:
    return log(value) if value > 0 else -INFINITY


cdef inline double n_log_n(double count) noexcept nogil:
    return count * log(count) if count > 0 else 0


cdef inline double joint_states(const int* sizes, const int* scope, int width) noexcept nogil:
    """The entries of a table over the scope, as a float so that it cannot overflow."""
    cdef double entries = 1
    cdef int i
    for i in range(width):
        entries *= sizes[scope[i]]
    return entries


cdef inline uint32_t next_random(uint64_t* seed) noexcept nogil:
    """Knuth's linear congruential generator. Searches are seeded, so plans can be repeated."""
    seed[0] = seed[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return seed[0] >> 32
