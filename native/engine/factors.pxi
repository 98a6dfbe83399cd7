# A graph with its numbers, and what one look at the numbers tells.

cdef struct Range:
    double low  # no entry above 0 is smaller
    double high  # no entry is larger


cdef struct Survey:  # of one table
    Range range
    SparseTable sparse
    double* least  # by the state of its last node: the smallest entry


@cython.final
cdef class Factors:
    """The graph's tables, end to end. The values are shared, and must not change afterwards."""

    cdef readonly Graph graph
    cdef cnp.ndarray array
    cdef const double* values
    cdef Pool pool
    cdef Survey* surveys  # by table
    cdef const uint8_t* worlds  # by node, its state in each; NULL until they are drawn
    cdef bint has_tried_worlds

    def __cinit__(self, Graph graph not None, values):
        self.graph, self.array, self.pool = graph, checked_floats(values, graph.entries), new_pool()
        self.values = floats_of(self.array)
        self.surveys = <Survey*>self.pool.take(graph.n_tables, sizeof(Survey))
        cdef int t
        for t in range(graph.n_tables):
            self.surveys[t] = survey(self.values, &graph.tables[t], self.pool)

    def __reduce__(self):
        return Factors, (self.graph, self.array)

    cdef inline Survey* survey_of(self, int factor) noexcept nogil:
        return &self.surveys[self.graph.table_of[factor]]

    cdef inline bint is_safe(self, int node, int state) noexcept nogil:
        """Whether the state, or with -1 each state, is possible whatever the node's parents are."""
        cdef const double* least = self.survey_of(node).least
        if self.graph.is_sum[node]:
            return False
        if state >= 0:
            return least[state] > 0
        for state in range(self.graph.sizes[node]):
            if not least[state] > 0:
                return False
        return True


cdef Survey survey(const double* values, const Table* table, Pool pool) except *:
    cdef const double* entries = values + table.start
    cdef double* least = <double*>pool.take(table.columns, sizeof(double))
    cdef int64_t row, state
    fill(least, table.columns, INFINITY)
    if table.columns:
        for row in range(table.entries // table.columns):
            for state in range(table.columns):
                least[state] = min(least[state], entries[row * table.columns + state])
    return Survey(bounds_of(entries, table.entries), find_spans(entries, table, pool), least)


cdef Range range_of(const double* entries, int64_t count) noexcept nogil:
    """Four entries at a time, so that the comparisons overlap. The high end of zeros is 0."""
    cdef double[4] low = [INFINITY, INFINITY, INFINITY, INFINITY]
    cdef double[4] high = [0, 0, 0, 0]
    cdef int64_t i, j
    for i in range(count // 4):
        for j in range(4):
            widen(&low[j], &high[j], entries[4 * i + j])
    for i in range(count // 4 * 4, count):
        widen(low, high, entries[i])
    return Range(min(low[0], low[1], low[2], low[3]), max(high[0], high[1], high[2], high[3]))


cdef inline void widen(double* low, double* high, double entry) noexcept nogil:
    cdef double above_zero = entry + (INFINITY if entry == 0 else 0.0)
    low[0] = above_zero if above_zero < low[0] else low[0]
    high[0] = entry if entry > high[0] else high[0]


cdef inline Range bounds_of(const double* entries, int64_t count) noexcept nogil:
    """A range that holds 1, and so is finite even for zeros."""
    cdef Range found = range_of(entries, count)
    return Range(min(found.low, 1.0), max(found.high, 1.0))
