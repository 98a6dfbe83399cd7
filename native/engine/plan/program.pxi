# A plan as the passes run it.

KIND_NAMES = "unit", "sum rule", "table", "likelihood", "mask", "sum", "max"


@cython.final
cdef class Program:
    """Made by `plan`. It depends on the graph and the request, and on no number."""

    cdef Pool pool
    cdef object owner  # stands for the graph, which holds its programs and so cannot be held
    cdef Problem problem
    cdef Schedule schedule
    cdef Request request  # without its states
    cdef public object improvement  # what a longer search has made of it, for whoever asks again
    cdef public object wiring  # likewise, what has been made of its gates
    cdef readonly bint feasible  # if not, it needs petabytes and has no steps

    @property
    def operations(self):
        return self.schedule.operations if self.feasible else INFINITY

    @property
    def n_steps(self):
        return self.schedule.n_steps

    @property
    def n_leaves(self):
        return self.problem.n_leaves

    @property
    def dense_entries(self):
        return self.problem.dense_entries

    @property
    def mixes_sums_and_maxima(self):
        cdef int v
        phases = {<int>self.problem.variables[v].phase for v in range(self.problem.n_variables)}
        return <int>SUMMED in phases and <int>MAXED in phases

    @property
    def order(self):
        """The nodes in their order of elimination, the kept ones last."""
        return self.nodes_of(range(self.problem.n_variables))

    cpdef double peak_bytes(self, bint keep):
        """The memory for one lane: the arena, and a copy of the result or four to add up slices."""
        if not self.feasible:
            return INFINITY
        cdef int copies = 4 if self.is_sliced() else 1
        return 8.0 * (self.arena_entries(keep) + copies * self.result().entries)

    cpdef bint repays_simplifying(self, double per_entry, double per_leaf) noexcept:
        """Whether it takes more multiplications than simplifying it would, at these costs."""
        cdef double cost = per_entry * self.problem.dense_entries + per_leaf * self.problem.n_leaves
        return not self.feasible or self.schedule.operations > cost

    def factors(self):
        """The leaves and then the products, as `PlannedFactor` describes them."""
        cdef int f
        return [self.describe(&self.problem.factors[f]) for f in range(self.problem.n_factors)]

    cdef list nodes_of(self, variables):
        cdef int v
        return [self.problem.variables[v].node for v in variables]

    cdef inline bint is_sliced(self) noexcept:
        return self.problem.n_findings > self.request.findings

    cdef tuple describe(self, Factor* factor):
        cdef Variable* variables = self.problem.variables
        cdef SumRule* rule = &factor.of.rule
        cdef int i
        origin = ()
        if is_product(factor):
            origin = factor.of.product.left, factor.of.product.right
        elif factor.kind == SUM_RULE:
            origin = tuple([variables[i].node for i in (rule.first, rule.second, rule.total)])
        elif factor.kind == TABLE:
            origin = (factor.of.leaf.source,)
        elif factor.kind != UNIT:
            origin = (self.problem.findings[factor.of.leaf.source].node,)
        scope = tuple([variables[factor.axes[i].variable].node for i in range(factor.width)])
        return KIND_NAMES[factor.kind], scope, factor.entries, origin

    cdef inline Factor* result(self) noexcept nogil:
        return &self.problem.factors[self.problem.n_factors - 1]

    cdef inline int64_t arena_entries(self, bint keep) noexcept nogil:
        return self.schedule.stack_entries + (self.schedule.kept_entries if keep else 0)
