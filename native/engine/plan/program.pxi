# A plan as the passes run it.

KIND_NAMES = "unit", "sum rule", "table", "likelihood", "mask", "sum", "max"


@cython.final
cdef class Program:
    """Made by `plan`. It depends on the graph and the request, and on no number."""

    cdef Pool pool
    cdef object owner  # stands for the graph, which holds its programs and so cannot be held
    cdef Request request  # without its states
    cdef Named* findings  # those of the request, and then the sliced nodes
    cdef Variable* variables  # once scheduled, in the order of elimination
    cdef int* targets  # the variables that are axes of the result
    cdef Factor* factors  # the unit, the other leaves, and then the products
    cdef int* steps  # the products, in the order of computing. The last is the result
    cdef int n_findings, n_variables, n_targets, n_factors, most_factors
    cdef readonly int n_leaves, n_steps
    cdef int64_t n_likelihoods
    cdef int64_t stack_entries  # the arena that a forward pass needs
    cdef int64_t kept_entries  # what it needs besides to keep every factor
    cdef readonly double dense_entries  # of the leaves, if they were all written out
    cdef readonly double operations
    cdef readonly bint feasible  # if not, it needs petabytes and its operations are infinite
    cdef public object improvement  # what a longer search has made of it, for whoever asks again
    cdef public object wiring  # likewise, what has been made of its gates

    def __cinit__(self):
        self.pool, self.operations = new_pool(), INFINITY

    @property
    def mixes_sums_and_maxima(self):
        cdef int v
        phases = {<int>self.variables[v].phase for v in range(self.n_variables)}
        return <int>SUMMED in phases and <int>MAXED in phases

    @property
    def order(self):
        """The nodes in their order of elimination, the kept ones last."""
        return self.nodes_of(range(self.n_variables))

    cpdef double peak_bytes(self, bint keep):
        """The memory for one lane: the arena, and a copy of the result or four to add up slices."""
        if not self.feasible:
            return INFINITY
        cdef int copies = 4 if self.is_sliced() else 1
        return 8.0 * (self.arena_entries(keep) + copies * self.result().entries)

    cpdef bint repays_simplifying(self, double per_entry, double per_leaf) noexcept:
        """Whether it takes more multiplications than simplifying it would, at these costs."""
        return self.operations > per_entry * self.dense_entries + per_leaf * self.n_leaves

    def described(self):
        """The leaves and then the products, as `PlannedFactor` describes them."""
        cdef int f
        return [self.describe(&self.factors[f]) for f in range(self.n_factors)]

    cdef list nodes_of(self, variables):
        cdef int v
        return [self.variables[v].node for v in variables]

    cdef inline bint is_sliced(self) noexcept:
        return self.n_findings > self.request.findings

    cdef tuple describe(self, Factor* factor):
        cdef SumRule* rule = &factor.of.rule
        cdef int i
        origin = ()
        if is_product(factor):
            origin = factor.of.product.left, factor.of.product.right
        elif factor.kind == SUM_RULE:
            origin = tuple(self.nodes_of([rule.first, rule.second, rule.total]))
        elif factor.kind == TABLE:
            origin = (factor.of.leaf.source,)
        elif factor.kind != UNIT:
            origin = (self.findings[factor.of.leaf.source].node,)
        scope = tuple([self.variables[factor.axes[i].variable].node for i in range(factor.width)])
        return KIND_NAMES[factor.kind], scope, factor.entries, origin

    cdef inline Factor* result(self) noexcept nogil:
        return &self.factors[self.n_factors - 1]

    cdef inline int64_t arena_entries(self, bint keep) noexcept nogil:
        return self.stack_entries + (self.kept_entries if keep else 0)
