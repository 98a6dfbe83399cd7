# A graph with its numbers, and what one look at the numbers tells.

cdef struct Range:
    double low  # no entry above 0 is smaller
    double high  # no entry is larger


cdef struct Column:
    double least
    double mean


@cython.final
cdef class Factors:
    """The graph's tables, end to end. The values are shared, and must not change afterwards."""

    cdef readonly Graph graph
    cdef object __weakref__
    cdef cnp.ndarray array
    cdef const double* values
    cdef Pool pool
    cdef Range* ranges  # by table
    cdef Column* columns  # by table, and then by the state of its last node

    def __cinit__(self, Graph graph not None, values):
        self.graph, self.array, self.pool = graph, float_array(values, 1), new_pool()
        require(len(self.array) == graph.entries, "the values do not fit the tables")
        self.values = floats_of(self.array)
        self.ranges = <Range*>self.pool.take(graph.n_tables, sizeof(Range))
        self.columns = <Column*>self.pool.take(graph.columns, sizeof(Column))
        cdef int t
        for t in range(graph.n_tables):
            self.ranges[t] = range_of(self.values + graph.tables[t].start, graph.tables[t].entries)
            self.survey_columns(&graph.tables[t])

    @property
    def n_values(self):
        return self.graph.entries

    def __reduce__(self):
        return Factors, (self.graph, self.array)

    cdef void survey_columns(self, Table* table) noexcept nogil:
        cdef Column* columns = self.columns + table.first_column
        cdef const double* row = self.values + table.start
        cdef int64_t rows = table.entries // table.columns if table.columns else 0
        cdef double share = 1.0 / max(rows, 1)
        cdef int state
        for state in range(table.columns):
            columns[state] = Column(INFINITY, 0)
        for _ in range(rows):
            for state in range(table.columns):
                columns[state].least = min(columns[state].least, row[state])
                columns[state].mean += row[state] * share
            row += table.columns

    cdef inline Column* columns_of(self, int node) noexcept nogil:
        return self.columns + self.graph.tables[self.graph.table_of[node]].first_column

    cdef inline bint is_safe(self, int node, int state) noexcept nogil:
        """Whether the state has a probability above 0 whatever the node's parents are."""
        return not self.graph.is_sum[node] and self.columns_of(node)[state].least > 0

    cdef bint is_always_safe(self, int node) noexcept nogil:
        cdef int state
        for state in range(self.graph.sizes[node]):
            if not self.is_safe(node, state):
                return False
        return True


cdef Range range_of(const double* entries, int64_t count) noexcept nogil:
    cdef Range found = Range(1, 1)
    cdef int64_t i
    for i in range(count):
        found.low = min(found.low, entries[i] if entries[i] > 0 else 1.0)
        found.high = max(found.high, entries[i])
    return found
