# The structure of a product of factors: what a plan depends on.

cdef int64_t MOST_NODES = 1 << 25
cdef int64_t MOST_INT = (1 << 31) - 1

cdef enum:
    RECENT_REQUESTS = 2048


cdef struct Table:
    int64_t start  # in the values
    int64_t entries
    int columns  # the length of its last axis; 0 if only sums use it


@cython.final
cdef class Graph:
    """Factors over nodes. Factor f is over `scopes[starts[f]:starts[f + 1]]`, the last fastest.

    Its entries are table `tables[f]`, and table t is `bounds[t]:bounds[t + 1]` of the values.
    In a `directed` graph, factor n is the distribution of node n, which ends its scope. There,
    `sums` may mark a node as the sum of its two parents; its table is then a vector of ones.
    Marginals are wanted of the first `visible` nodes at most.
    """

    cdef Pool pool
    cdef int nodes, factors, n_tables, visible
    cdef bint directed
    cdef int* sizes  # by node: its number of states
    cdef int* starts
    cdef int* scopes
    cdef int* table_of  # by factor
    cdef int* is_sum  # by factor
    cdef uint8_t* in_sum  # by node: whether it is a term or the total of a sum
    cdef int64_t* first_state  # by visible node: where its marginal starts in a vector of them all
    cdef int most_states  # of any node
    cdef int* order  # NULL until `children_first` is asked for it
    cdef Table* tables
    cdef int64_t entries  # of all the tables
    cdef dict programs  # the plans worth keeping, by request
    cdef size_t cached_bytes
    cdef uint32_t recent[RECENT_REQUESTS]  # hashes of requests that have been planned once
    cdef tuple arguments

    def __cinit__(self, sizes, starts, scopes, tables, bounds, sums, visible, bint directed):
        self.arguments = sizes, starts, scopes, tables, bounds, sums, visible, directed
        self.pool, self.programs, self.directed = new_pool(), {}, directed
        self.nodes, self.factors, self.visible = len(sizes), len(tables), visible
        cdef Py_ssize_t mentions = len(scopes), most = max(len(sizes), len(tables)), node
        require(most < MOST_NODES and mentions < MOST_INT, "the graph is too large")
        require(0 <= self.visible <= self.nodes, "there are not so many nodes")
        require(not directed or self.factors == self.nodes, "each node needs one factor")
        self.sizes = checked_copy(self.pool, sizes, self.nodes, 1, MOST_INT)
        self.scopes = checked_copy(self.pool, scopes, mentions, 0, self.nodes)
        self.starts = checked_copy(self.pool, starts, self.factors + 1, 0, mentions + 1)
        self.is_sum = checked_copy(self.pool, sums, self.factors, 0, 1 + directed)
        self.read_tables(integer_array(bounds, 1))
        self.table_of = checked_copy(self.pool, tables, self.factors, 0, self.n_tables)
        self.check_factors()
        self.first_state = <int64_t*>self.pool.zeros(self.visible + 1, sizeof(int64_t))
        for node in range(self.visible):
            self.first_state[node + 1] = self.first_state[node] + self.sizes[node]

    def __reduce__(self):
        return Graph, self.arguments

    cdef void read_tables(self, cnp.ndarray array):
        cdef int64_t* bounds = integers_of(array)
        cdef int t
        require(0 < len(array) < MOST_INT and bounds[0] == 0, "the tables must start at 0")
        self.n_tables = len(array) - 1
        self.tables = <Table*>self.pool.zeros(self.n_tables, sizeof(Table))
        for t in range(self.n_tables):
            require(bounds[t] < bounds[t + 1], "a table is empty")
            self.tables[t].start, self.tables[t].entries = bounds[t], bounds[t + 1] - bounds[t]
        self.entries = bounds[self.n_tables]

    cdef void check_factors(self):
        cdef Pool scratch = new_pool()
        cdef int* last_seen_in = scratch.integers(self.nodes, -1)
        cdef int f, node = -1
        self.in_sum = <uint8_t*>self.pool.zeros(self.nodes, 1)
        for f in range(self.factors):
            require(self.starts[f] < self.starts[f + 1], "a factor has no scope")
            for node in self.scope(f)[:self.width(f)]:
                require(last_seen_in[node] != f, "a scope has a node twice")
                last_seen_in[node] = f
            require(not self.directed or node == f, "a node must end its own scope")
            if self.is_sum[f]:
                self.check_sum(f)
            else:
                self.check_table(f, self.sizes[node])
        for node in range(self.nodes):
            require(last_seen_in[node] >= 0 or self.sizes[node] == 1, "a node is in no factor")
            self.most_states = max(self.most_states, self.sizes[node])

    cdef void check_table(self, int f, int columns):
        cdef Table* table = &self.tables[self.table_of[f]]
        cdef double entries = joint_states(self.sizes, self.scope(f), self.width(f))
        require(entries == table.entries, "a table does not fit its scope")
        require(table.columns in (0, columns), "a table is used in two shapes")
        table.columns = columns

    cdef void check_sum(self, int f):
        cdef int* scope = self.scope(f)
        require(self.width(f) == 3, "a sum has two terms")
        cdef int64_t first = self.sizes[scope[0]], second = self.sizes[scope[1]]
        require(min(first, second) > 1, "a term of a sum needs two states")
        require(self.sizes[f] >= first + second - 1, "a sum has too few states")
        require(self.tables[self.table_of[f]].entries >= self.sizes[f], "a sum's table is short")
        self.in_sum[scope[0]] = self.in_sum[scope[1]] = self.in_sum[f] = True

    cdef const int* children_first(self) except NULL:
        """The nodes of a directed graph, each before its parents, by Kahn's algorithm."""
        if self.order != NULL:
            return self.order
        cdef Pool scratch = new_pool()
        cdef int* order = <int*>self.pool.take(self.nodes, sizeof(int))
        cdef int* unplaced = scratch.integers(self.nodes, 0)  # by node: how many children are
        cdef int count = 0, i, node, parent
        for node in range(self.nodes):
            for parent in self.scope(node)[:self.width(node) - 1]:
                unplaced[parent] += 1
        for node in range(self.nodes):
            if not unplaced[node]:
                order[count], count = node, count + 1
        for i in range(self.nodes):
            require(i < count, "the graph has a cycle")
            for parent in self.scope(order[i])[:self.width(order[i]) - 1]:
                unplaced[parent] -= 1
                if not unplaced[parent]:
                    order[count], count = parent, count + 1
        self.order = order
        return order

    cdef inline int* scope(self, int factor) noexcept nogil:
        return self.scopes + self.starts[factor]

    cdef inline int width(self, int factor) noexcept nogil:
        return self.starts[factor + 1] - self.starts[factor]

    cdef int checked_node(self, node) except -1:
        cdef int64_t number = node
        require(0 <= number < self.nodes, "there is no such node")
        return number
