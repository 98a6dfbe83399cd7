# A pass as Python sees it: the owner of the arena, and the checker of what is handed in.

cdef size_t CACHE_LINE = 64
cdef int64_t SMALL_ARENA = 1 << 15  # entries. NumPy asks for huge pages under a large array


@cython.final
cdef class Pass:
    """A finished forward pass over one or more lanes, for one thread. Made by `run` and `run_lanes`."""

    cdef Factors factors
    cdef Program program
    cdef Pool pool
    cdef cnp.ndarray large_arena
    cdef Listener listener
    cdef State state

    def __init__(self):
        raise ValueError("a pass is made by running a program")

    cdef inline bint is_brief(self) noexcept:
        cdef const Schedule* schedule = self.state.schedule
        return (schedule.operations + 50.0 * schedule.n_steps) * self.state.lanes < BRIEF_WORK

    cdef void go_forward(self):
        if self.is_brief():
            forward(&self.state)
        else:
            with nogil:
                forward(&self.state)
        self.listener.raise_if_stopped()

    cdef const double* result_entries(self) noexcept:
        return place_of(&self.state, self.program.result())

    def report_to(self, report):
        """From now on, tell this function of the work that is done; or with None, none."""
        self.listener.report, self.listener.watch.unreported = report, 0

    @property
    def in_logs(self):
        return self.state.logs

    @property
    def log_scale(self):
        """ln of all that the first lane was divided by. Unlike its total, this is always finite."""
        return self.state.log_scales[0]

    @property
    def log_total(self):
        """ln of the sum that normalised the first lane's result: -inf if it is impossible."""
        return self.state.log_totals[0]

    def log_totals(self):
        return copied_floats(self.state.log_totals, self.state.lanes)

    cpdef cnp.ndarray result(self, bint in_logs=False):
        """The normalised result: a new flat array, by entry and then by lane."""
        cdef int64_t i, count = self.program.result().entries * self.state.lanes
        cdef cnp.ndarray result = copied_floats(self.result_entries(), count)
        if in_logs and not self.state.logs:
            for i in range(count):
                floats_of(result)[i] = safe_log(floats_of(result)[i])
        return np.exp(result, out=result) if self.state.logs and not in_logs else result

    cpdef cnp.ndarray marginals(self):
        """A vector of the visible nodes' marginals, which is 0 for those that are not wanted."""
        require(self.state.lanes == 1, "marginals need one lane")
        cdef Graph graph = self.factors.graph
        cdef cnp.ndarray vector = new_floats(graph.first_state[graph.visible])
        cdef double* totals = floats_of(vector)
        cdef Reverse reverse = Reverse(READ_MARGINALS, totals, graph.first_state, NULL, 0)
        cdef int i, node
        fill(totals, len(vector), 0)
        self.go_back(&reverse, None)
        for node in range(graph.visible):
            if graph.sizes[node] == 1:
                totals[graph.first_state[node]] = 1
        for i in range(self.state.problem.n_findings):
            node = self.state.problem.findings[i].node
            if node < graph.visible and self.state.states[i] >= 0:
                totals[graph.first_state[node] + self.state.states[i]] = 1
        return vector

    def add_counts(self, cnp.ndarray totals not None, weights):
        """Add the expected counts, weighted by lane, to totals that are laid out as the values."""
        cdef cnp.ndarray shares = checked_floats(weights, self.state.lanes)
        require(
            cnp.PyArray_ISCARRAY(totals) and cnp.PyArray_TYPE(totals) == cnp.NPY_DOUBLE
            and cnp.PyArray_SIZE(totals) == self.factors.graph.entries,
            "the totals must be a contiguous array of floats, as long as the values",
        )
        require(self.factors.graph.directed, "counts need a directed graph")
        cdef double* by_leaf = counting_weights(
            &self.state, self.factors.graph, floats_of(shares), self.pool
        )
        cdef Reverse reverse = Reverse(READ_COUNTS, floats_of(totals), NULL, by_leaf, 0)
        self.go_back(&reverse, None)

    def derivatives(self, entries, double log_weight, bint by_likelihoods):
        """The gradient of the sum of the result's marked entries, times exp(`log_weight`).

        It is laid out as the values, or as the likelihoods end to end.
        """
        require(self.state.lanes == 1, "derivatives need one lane")
        cdef Readout readout = (
            READ_LIKELIHOOD_DERIVATIVES if by_likelihoods else READ_TABLE_DERIVATIVES
        )
        cdef cnp.ndarray totals = np.zeros(
            self.state.problem.n_likelihoods if by_likelihoods else self.factors.graph.entries
        )
        cdef double weight = 1 if self.state.logs else exp(log_weight)
        cdef Reverse reverse = Reverse(readout, floats_of(totals), NULL, &weight, log_weight)
        self.go_back(&reverse, integer_array(entries, 1))
        return totals

    cdef void go_back(self, Reverse* reverse, cnp.ndarray marked):
        """From the sum of the result's marked entries, or of them all in each possible lane."""
        cdef State* state = &self.state
        cdef Factor* result = self.program.result()
        require(state.keep, "the pass kept no factors")
        require(marked is None or len(marked) == result.entries, "mark each entry of the result")
        cdef int64_t* marks = NULL if marked is None else integers_of(marked)
        cdef double* seed = gradient_of(state, result)
        cdef double one = NEUTRAL[state.logs], zero = -INFINITY if state.logs else 0.0
        cdef int64_t i, lane
        cdef bint counts
        for i in range(result.entries):
            for lane in range(state.lanes):
                counts = state.log_totals[lane] > -INFINITY if marks == NULL else marks[i] != 0
                seed[i * state.lanes + lane] = one if counts else zero
        if self.is_brief():
            backward(state, reverse)
        else:
            with nogil:
                backward(state, reverse)
        self.listener.raise_if_stopped()

    def states(self, uniforms=None):
        """A row for each node of the program's order: its best state in each lane, or draws.

        To draw, give numbers from 0 to 1 with a row for each node and a column for each draw.
        Several lanes have one draw each. To save work, give -1 - state for a state that is known.
        """
        cdef const Problem* problem = self.state.problem
        require(self.state.keep and self.program.request.singly, "the pass has no traceback")
        cdef Choices choices = Choices(NULL, self.state.lanes, NULL, NULL)
        cdef cnp.ndarray shares
        if uniforms is not None:
            shares = float_array(uniforms, 2)
            choices.columns, choices.uniforms = cnp.PyArray_DIM(shares, 1), floats_of(shares)
            require(len(shares) == problem.n_variables, "wrong shape")
            require(self.state.lanes == 1 or self.state.lanes == choices.columns, "wrong shape")
        cdef cnp.ndarray states = np.zeros((problem.n_variables, choices.columns), np.int64)
        cdef cnp.ndarray weights = new_floats(self.factors.graph.most_states)
        choices.states, choices.weights = integers_of(states), floats_of(weights)
        with nogil:
            trace_back(&self.state, &choices)
        self.listener.raise_if_stopped()
        return states


cdef Pass new_pass(Factors factors, Program program, int64_t lanes, bint keep):
    require(program.feasible, "the program has no steps")
    require(0 < lanes <= MOST_LANES, "there are too many lanes, or none")
    cdef Pass made = Pass.__new__(Pass)
    made.factors, made.program, made.pool = factors, program, new_pool()
    made.listener = new_listener()
    cdef State* state = &made.state
    start_state(state, factors, program, lanes)
    state.keep, state.watch = keep, &made.listener.watch
    state.bounds = <Bounds*>made.pool.take(program.problem.n_factors, sizeof(Bounds))
    state.log_scales = <double*>made.pool.take(lanes, sizeof(double))
    state.log_totals = <double*>made.pool.take(lanes, sizeof(double))
    if program.arena_entries(keep) > CEILING // 8 // lanes:
        raise MemoryError()
    cdef int64_t entries = program.arena_entries(keep) * lanes + CACHE_LINE // 8
    if entries <= SMALL_ARENA:
        state.arena = <double*>made.pool.take(entries, sizeof(double))
    else:
        made.large_arena = new_floats(entries)
        state.arena = floats_of(made.large_arena)
    state.arena += -<size_t>state.arena % CACHE_LINE // 8  # so that no vector straddles two
    return made


def run(
    Factors factors not None, Program program not None, findings, bint keep, bint logs, int threads,
    report,
):
    """A pass over one lane. `report`, unless it is None, is told now and then of the work done."""
    cdef Pass made = new_pass(factors, program, 1, keep)
    read_findings(&made.state, factors.graph, list(findings), made.pool)
    made.state.logs, made.state.threads, made.listener.report = logs, threads, report
    made.go_forward()
    return made


def run_lanes(Factors factors not None, Program program not None, states, bint keep, bint logs):
    """A pass over a lane for each column of `states`, which has a row for each finding."""
    cdef cnp.ndarray array = integer_array(states, 2)
    cdef Pass made = new_pass(factors, program, cnp.PyArray_DIM(array, 1), keep)
    require(len(array) == program.problem.n_findings, "the findings are not the program's")
    require(program.problem.n_likelihoods == 0, "lanes take no likelihoods")
    made.state.states = <int64_t*>made.pool.copy(integers_of(array), cnp.PyArray_SIZE(array), 8)
    check_states(&made.state, factors.graph)
    made.state.logs = logs
    made.go_forward()
    return made
