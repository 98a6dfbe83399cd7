# From an order of elimination to a tree of products of two factors.

cdef enum:
    WINDOW = 6  # of a bucket's factors, this many at a time compete to be multiplied next
    PAST_ALL = 1 << 30  # in place of a variable, after the last of a scope


cdef void renumber(Program program, int* order, Pool scratch):
    """Number the variables in their order of elimination, and sort every scope by that."""
    cdef int count = program.n_variables, i, f
    cdef int* rank = <int*>scratch.take(count, sizeof(int))
    cdef Variable* variables = <Variable*>program.pool.take(count, sizeof(Variable))
    cdef Factor* factor
    cdef SumRule* rule
    for i in range(program.n_targets):  # they end the order already, but not as they were asked
        order[count - program.n_targets + i] = program.targets[i]
        program.targets[i] = count - program.n_targets + i
    for i in range(count):
        rank[order[i]], variables[i] = i, program.variables[order[i]]
    program.variables = variables
    for f in range(program.n_leaves):
        factor = &program.factors[f]
        for i in range(factor.width):
            factor.axes[i].variable = rank[factor.axes[i].variable]
        sort_axes(factor.axes, factor.width)
        if factor.kind == SUM_RULE:
            rule = &factor.of.rule
            rule[0] = SumRule(rank[rule.first], rank[rule.second], rank[rule.total])


cdef inline void sort_axes(Axis* axes, int width) noexcept nogil:
    cdef int i, at
    cdef Axis axis
    for i in range(1, width):
        axis, at = axes[i], i
        while at and axes[at - 1].variable > axis.variable:
            axes[at] = axes[at - 1]
            at -= 1
        axes[at] = axis


cdef inline int variable_at(const Factor* factor, int position) noexcept nogil:
    return factor.axes[position].variable if position < factor.width else PAST_ALL


@cython.final
@cython.internal
@cython.no_gc
cdef class Scheduler:
    """Adds products to a program whose variables are in order.

    Bucket v holds the factors whose first variable is v; one more holds those with nothing left to
    eliminate.
    """

    cdef Program program
    cdef bint hopeless  # some product is too large to describe
    cdef int* uses  # by variable: how many factors still mention it
    cdef int* first_in  # by bucket: a factor, or -1
    cdef int* next_after  # by factor: the next in its bucket, or -1

    def __cinit__(self, Program program, Pool scratch):
        cdef int f, i
        self.program = program
        self.uses = scratch.integers(program.n_variables, 0)
        self.first_in = scratch.integers(program.n_variables + 1, -1)
        self.next_after = <int*>scratch.take(program.most_factors, sizeof(int))
        for f in range(1, program.n_leaves):
            for i in range(program.factors[f].width):
                self.uses[program.factors[f].axes[i].variable] += 1

    cdef void multiply_pairs(self, list pairs):
        """The products that a tree gives."""
        cdef int v, leaves = self.program.n_leaves
        for v in range(self.program.n_variables):
            require(self.program.variables[v].phase != MAXED, "maximising needs bucket elimination")
        require(not self.program.request.singly, "a traceback needs bucket elimination")
        cdef dict unused = {f: f for f in range(1, leaves)}
        for number, (left, right) in enumerate(pairs, leaves):
            unused[number] = self.multiply(unused.pop(left), unused.pop(right), SUMMED, -1)
        require(len(unused) <= 1, "the pairs leave some factors out")

    cdef void eliminate_by_buckets(self):
        """Bucket elimination. The last product is the result."""
        cdef int last = self.program.n_variables, bucket, f
        for f in range(1, self.program.n_leaves):
            self.file(f)
        for bucket in range(last + 1):
            if bucket == last or self.first_in[bucket] >= 0:
                self.file(self.multiply_bucket(bucket))

    cdef inline void file(self, int f) noexcept nogil:
        cdef int bucket = variable_at(&self.program.factors[f], 0)
        if bucket == PAST_ALL or self.program.variables[bucket].phase == NEVER:
            bucket = self.program.n_variables
        self.next_after[f], self.first_in[bucket] = self.first_in[bucket], f

    cdef int multiply_bucket(self, int bucket) except -1:
        cdef Factor* factors = self.program.factors
        cdef int window[WINDOW]
        cdef int waiting = self.first_in[bucket], held = 0, first, second
        cdef bint last = bucket == self.program.n_variables
        cdef Phase phase = NEVER if last else self.program.variables[bucket].phase
        cdef int only = bucket if self.program.request.singly else -1
        while True:
            while held < WINDOW and waiting >= 0:
                window[held], waiting = waiting, self.next_after[waiting]
                held += 1
            if held == 1 and last and is_product(&factors[window[0]]):
                return window[0]
            while held < 2:
                window[held] = 0  # the unit
                held += 1
            first, second = smallest_pair(factors, window, held)
            window[first] = self.multiply(window[first], window[second], phase, only)
            held -= 1
            window[second] = window[held]
            if held == 1 and waiting < 0:
                return window[0]

    cdef int multiply(self, int left, int right, Phase phase, int only) except -1:
        """Their product, without the variables of this phase that no other factor mentions.

        If `only` is a variable, no other is eliminated.
        """
        cdef Factor* factors = self.program.factors
        if factors[left].kind == SUM_RULE:
            left, right = right, left
        if factors[left].kind == SUM_RULE:  # two rules: one has to be written out first
            left = self.multiply(0, left, phase, only)
        cdef Factor* one = &factors[left]
        cdef Factor* other = &factors[right]
        cdef Kind kind = MAX_PRODUCT if phase == MAXED else SUM_PRODUCT
        cdef Factor* factor = new_factor(self.program, kind, one.width + other.width)
        cdef Product product = Product(left, right, -1, 1)
        cdef int i = 0, j = 0, in_one, in_other, v
        cdef Variable* variable
        while True:
            in_one, in_other = variable_at(one, i), variable_at(other, j)
            v = min(in_one, in_other)
            if v == PAST_ALL:
                break
            i, j, variable = i + (in_one == v), j + (in_other == v), &self.program.variables[v]
            self.uses[v] -= in_one == in_other
            product.work *= variable.states
            if product.work > HOPELESS:
                self.hopeless = True
            elif self.uses[v] == 1 and variable.phase == phase != NEVER and only in (-1, v):
                product.dropped = v
            else:
                add_axis(factor, v, variable.states, 0)
        if other.kind == SUM_RULE:
            product.work /= self.program.variables[other.of.rule.total].states
            product.work = max(product.work, factor.entries)
        factor.of.product = product
        return self.program.n_factors - 1


cdef (int, int) smallest_pair(Factor* factors, int* window, int held) noexcept nogil:
    cdef double least = INFINITY, entries
    cdef int i, j, first = 0, second = 1
    if held > 2:
        for j in range(1, held):
            for i in range(j):
                entries = entries_of_union(&factors[window[i]], &factors[window[j]])
                if entries < least:
                    least, first, second = entries, i, j
    return first, second


cdef inline double entries_of_union(const Factor* one, const Factor* other) noexcept nogil:
    cdef double entries = entries_over(one) if one.kind == SUM_RULE else one.entries
    cdef int at = 0, i
    for i in range(other.width):
        while variable_at(one, at) < other.axes[i].variable:
            at += 1
        if variable_at(one, at) != other.axes[i].variable:
            entries *= other.axes[i].states
    return entries
