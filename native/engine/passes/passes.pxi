# A pass: what its steps share, and what Python reads from it.

@cython.final
cdef class Pass:
    """A forward pass over one or more lanes, for one thread. Made by `run` and `run_lanes`."""

    cdef Factors tables
    cdef Program program
    cdef Pool pool
    cdef const int64_t* observed  # states by finding and then by lane; negative for none
    cdef const double* likelihoods
    cdef int64_t lanes  # rows that are computed side by side, as the fastest axis of every factor
    cdef readonly bint logs  # the arena holds logarithms
    cdef bint keep  # every factor is kept, for a pass in reverse
    cdef int threads
    cdef Watch watch
    cdef double* arena
    cdef cnp.ndarray large_arena  # its owner, unless the pool is
    cdef Bounds* bounds  # by factor
    cdef double* lane_scales  # ln of all that each lane's factors have been divided by
    cdef double* lane_totals  # the same, but -inf where the result is 0

    def __init__(self):
        raise ValueError("a pass is made by running a program")

    cdef inline bint is_brief(self) noexcept:
        return (self.program.operations + 50.0 * self.program.n_steps) * self.lanes < BRIEF_WORK

    cdef const double* result_entries(self) noexcept:
        return place_of(self, self.program.result())

    @property
    def log_scale(self):
        """ln of all that the first lane was divided by. Unlike its total, this is always finite."""
        return self.lane_scales[0]

    @property
    def log_total(self):
        """ln of the sum that normalised the first lane's result: -inf if it is impossible."""
        return self.lane_totals[0]

    def log_totals(self):
        return copied_floats(self.lane_totals, self.lanes)

    cpdef cnp.ndarray result(self, bint in_logs=False):
        """The normalised result: a new flat array, by entry and then by lane."""
        cdef int64_t i, count = self.program.result().entries * self.lanes
        cdef cnp.ndarray result = copied_floats(self.result_entries(), count)
        if in_logs and not self.logs:
            for i in range(count):
                floats_of(result)[i] = safe_log(floats_of(result)[i])
        return np.exp(result, out=result) if self.logs and not in_logs else result

    cpdef cnp.ndarray marginals(self, report=None):
        """A vector of the visible nodes' marginals, which is 0 for those that are not wanted."""
        require(self.lanes == 1, "marginals need one lane")
        cdef Graph graph = self.tables.graph
        cdef cnp.ndarray vector = new_floats(graph.first_state[graph.visible])
        cdef double* totals = floats_of(vector)
        cdef Reverse reverse = Reverse(READ_MARGINALS, totals, graph.first_state, NULL, 0)
        cdef int i, node
        fill(totals, len(vector), 0)
        self.go_back(&reverse, None, report)
        for node in range(graph.visible):
            if graph.sizes[node] == 1:
                totals[graph.first_state[node]] = 1
        for i in range(self.program.n_findings):
            node = self.program.findings[i].node
            if node < graph.visible and self.observed[i] >= 0:
                totals[graph.first_state[node] + self.observed[i]] = 1
        return vector

    def add_counts(self, cnp.ndarray totals not None, weights):
        """Add the expected counts, weighted by lane, to totals that are laid out as the values."""
        cdef cnp.ndarray shares = checked_floats(weights, self.lanes)
        require(
            cnp.PyArray_ISCARRAY(totals) and cnp.PyArray_TYPE(totals) == cnp.NPY_DOUBLE
            and cnp.PyArray_SIZE(totals) == self.tables.graph.entries,
            "the totals must be a contiguous array of floats, as long as the values",
        )
        require(self.tables.graph.directed, "counts need a directed graph")
        cdef double* by_leaf = counting_weights(self, floats_of(shares))
        cdef Reverse reverse = Reverse(READ_COUNTS, floats_of(totals), NULL, by_leaf, 0)
        self.go_back(&reverse, None, None)

    def derivatives(self, entries, double log_weight, bint by_likelihoods, report=None):
        """The gradient of the sum of the result's marked entries, times exp(`log_weight`).

        It is laid out as the values, or as the likelihoods end to end.
        """
        require(self.lanes == 1, "derivatives need one lane")
        cdef Readout readout = (
            READ_LIKELIHOOD_DERIVATIVES if by_likelihoods else READ_TABLE_DERIVATIVES
        )
        cdef cnp.ndarray totals = np.zeros(
            self.program.n_likelihoods if by_likelihoods else self.tables.graph.entries
        )
        cdef double weight = 1 if self.logs else exp(log_weight)
        cdef Reverse reverse = Reverse(readout, floats_of(totals), NULL, &weight, log_weight)
        self.go_back(&reverse, integer_array(entries, 1), report)
        return totals

    cdef void go_back(self, Reverse* reverse, cnp.ndarray marked, report):
        """From the sum of the result's marked entries, or of them all in each possible lane."""
        cdef Factor* result = self.program.result()
        require(self.keep, "the pass kept no factors")
        require(marked is None or len(marked) == result.entries, "mark each entry of the result")
        cdef int64_t* marks = NULL if marked is None else integers_of(marked)
        cdef double* seed = gradient_of(self, result)
        cdef double one = NEUTRAL[self.logs], zero = -INFINITY if self.logs else 0.0
        cdef int64_t i, lane
        cdef bint counts
        for i in range(result.entries):
            for lane in range(self.lanes):
                counts = self.lane_totals[lane] > -INFINITY if marks == NULL else marks[i] != 0
                seed[i * self.lanes + lane] = one if counts else zero
        self.watch.report, self.watch.unreported = report, 0
        if self.is_brief():
            backward(self, reverse)
        else:
            with nogil:
                backward(self, reverse)
        self.watch.raise_if_stopped()

    def states(self, uniforms=None):
        """A row for each node of the program's order: its best state in each lane, or draws.

        To draw, give numbers from 0 to 1 with a row for each node and a column for each draw.
        Several lanes have one draw each. To save work, give -1 - state for a state that is known.
        """
        require(self.keep and self.program.request.singly, "the pass has no traceback")
        cdef Choices choices = Choices(NULL, self.lanes, NULL, NULL)
        cdef cnp.ndarray shares
        if uniforms is not None:
            shares = float_array(uniforms, 2)
            choices.columns, choices.uniforms = cnp.PyArray_DIM(shares, 1), floats_of(shares)
            require(len(shares) == self.program.n_variables, "wrong shape")
            require(self.lanes == 1 or self.lanes == choices.columns, "wrong shape")
        cdef cnp.ndarray states = np.zeros((self.program.n_variables, choices.columns), np.int64)
        cdef cnp.ndarray weights = new_floats(self.tables.graph.most_states)
        choices.states, choices.weights = integers_of(states), floats_of(weights)
        self.watch.report = None
        with nogil:
            trace_back(self, &choices)
        self.watch.raise_if_stopped()
        return states
