# Simplifying a problem by looking at its numbers, until nothing changes.
#
# Dropping unsupported states, dropping a constant axis, absorbing and substituting all leave the
# product of the factors as it is, so they are sound for sums and maxima alike. Eliminating a
# variable is not: it waits for the variable's phase, and spares those whose marginals are wanted.
# None of it is sound for derivatives, which depend on what the zeros hide.

cdef double SAFE_PRODUCT = 1e-250  # factors are not multiplied if an entry could fall below this

cdef Factor ONE = scalar(NULL)
ONE.of.values = NEUTRAL

cdef enum:
    MOST_SCANNED = 32  # of a variable's factors, so that a hub does not take quadratic time
    MOST_FOR_FUNCTIONS = 1024  # entries
    SMALL_PRODUCT = 8192  # entries
    MOST_WIDTH = 64


cdef struct Unknown:  # a variable, as it is simplified
    int size
    int* states  # those of its node that are left
    IntList factors  # may still list some that no longer have it
    int degree  # how many do have it
    int priority  # of two variables that are copies of each other, the higher stands for both
    bint is_free  # whether it may be eliminated, once its phase allows
    bint is_gone, is_waiting


cdef struct Term:  # a factor, as it is simplified
    Factor factor
    double low  # no entry above 0 is smaller; the largest is about 1
    bint is_waiting


@cython.final
@cython.internal
cdef class Simplifier:
    cdef Pool pool
    cdef const Variable* variables
    cdef Unknown* unknowns
    cdef int n_variables
    cdef Term** terms
    cdef int n_terms, capacity
    cdef IntList changed_terms, changed_variables
    cdef int* scratch  # room for any variable's states
    cdef double log_constant  # of what has been taken out of the factors; -inf if they are all 0
    cdef int64_t gains  # how often the numbers have allowed what their shapes would not
    cdef list trail  # for a traceback, or None: each eliminated variable with its factor
    cdef bint drawing  # whether summed variables join the trail too

    def __dealloc__(self):
        cdef int t
        for t in range(self.n_terms):
            release(&self.terms[t].factor)

    cdef int simplify(self) except -1:
        """Factors are examined before any elimination, which would hide what they say."""
        cdef int next_variable = 0, t, v
        while self.log_constant > -INFINITY:
            PyErr_CheckSignals()
            if self.changed_terms.count:
                self.changed_terms.count -= 1
                t = self.changed_terms.items[self.changed_terms.count]
                self.terms[t].is_waiting = False
                if self.terms[t].factor.of.values != NULL:
                    self.examine(t)
            elif next_variable < self.changed_variables.count:
                v = self.changed_variables.items[next_variable]
                next_variable += 1
                self.unknowns[v].is_waiting = False
                self.try_to_eliminate(v)
            else:
                break
        return 0

    cdef int examine(self, int t) except -1:
        cdef Factor* factor = &self.terms[t].factor
        cdef int axis, v, count, first = 0
        for axis in range(factor.width - 1, -1, -1):
            v, count = factor.axes[axis].variable, find_support(factor, axis, self.scratch)
            if count == 0:
                self.log_constant = -INFINITY
                return 0
            if count < factor.axes[axis].states:
                self.restrict(v, count)
        for axis in range(factor.width - 1, -1, -1):
            if is_constant_along(factor, axis):
                self.gains += factor.width > 1
                self.leave(factor.axes[axis].variable)
                keep_states(factor, axis, &first, 1)
        if factor.width == 0:
            self.log_constant += safe_log(factor.of.values[0])
            return self.discard(t)
        self.substitute_functions(t)
        return self.absorb(t)

    cdef int restrict(self, int v, int count) except -1:
        """Keep the states that `scratch` lists. A variable with one state left is gone."""
        cdef Unknown* unknown = &self.unknowns[v]
        cdef IntList* factors = self.factors_of(v)
        cdef Factor* factor
        cdef int i
        self.gains += 1
        for i in range(factors.count):
            factor = &self.terms[factors.items[i]].factor
            keep_states(factor, axis_of(factor, v), self.scratch, count)
            self.note_term(factors.items[i])
        for i in range(count):
            unknown.states[i] = unknown.states[self.scratch[i]]
        unknown.size = count
        if count == 1:
            unknown.is_gone, unknown.degree, factors.count = True, 0, 0
        return 0

    cdef int absorb(self, int t) except -1:
        """Multiply the factor into another that has all its variables."""
        cdef Factor* factor = &self.terms[t].factor
        cdef int v = factor.axes[0].variable, i, other
        for i in range(1, factor.width):
            if self.unknowns[factor.axes[i].variable].degree < self.unknowns[v].degree:
                v = factor.axes[i].variable
        cdef IntList* factors = self.latest_factors_of(v)
        for i in range(factors.count - 1, max(factors.count - MOST_SCANNED, 0) - 1, -1):
            other = factors.items[i]
            if other != t and covers(&self.terms[other].factor, factor):
                if self.terms[t].low * self.terms[other].low > SAFE_PRODUCT:
                    self.add_product(&self.terms[other].factor, factor, -1, SUM)
                    self.discard(other)
                    return self.discard(t)
        return 0

    cdef int substitute_functions(self, int t) except -1:
        cdef Factor* factor = &self.terms[t].factor
        cdef int64_t i, nonzero = 0
        cdef int of_axis, by_axis, x
        if factor.entries > MOST_FOR_FUNCTIONS:
            return 0
        for i in range(factor.entries):
            nonzero += factor.of.values[i] != 0
        for of_axis in range(factor.width):
            x = factor.axes[of_axis].variable
            if 0 < nonzero * factor.axes[of_axis].states <= factor.entries:
                for by_axis in range(factor.width):
                    if by_axis != of_axis and self.unknowns[x].degree > 1:
                        if find_function(factor, of_axis, by_axis, self.scratch):
                            self.substitute(t, x, factor.axes[by_axis].variable)
        return 0

    cdef int substitute(self, int t, int x, int y) except -1:
        """The factor t makes x the function of y that `scratch` lists. Put y for x in the others,
        where that makes them no larger."""
        cdef Unknown* result = &self.unknowns[x]
        cdef Unknown* given = &self.unknowns[y]
        cdef bint is_copy = result.size == given.size and (
            result.priority < given.priority or (result.priority == given.priority and x < y)
        )
        if not is_copy and result.degree > MOST_SCANNED:
            return 0
        cdef Axis axes[2]
        cdef Factor function = scalar(axes)
        cdef int state, i, other
        for i in (min(x, y), max(x, y)):
            add_axis(&function, i, self.unknowns[i].size, 0)
        cdef cnp.ndarray owner = np.zeros(function.entries)
        function.of.values = floats_of(owner)
        for state in range(given.size):
            if (i := self.scratch[state]) >= 0:
                floats_of(owner)[i * given.size + state if x < y else state * result.size + i] = 1
        cdef IntList* factors = self.factors_of(x)
        for i in range(factors.count):
            other = factors.items[i]
            if other != t and (is_copy or axis_of(&self.terms[other].factor, y) >= 0):
                self.gains += 1
                self.add_product(&self.terms[other].factor, &function, x, SUM)
                self.discard(other)
        return 0

    cdef int try_to_eliminate(self, int v) except -1:
        """Only if that leaves no factor larger than the largest that it replaces, and makes none
        much larger on the way."""
        cdef Unknown* unknown = &self.unknowns[v]
        if unknown.is_gone or not unknown.is_free or unknown.degree > MOST_SCANNED:
            return 0
        cdef IntList* factors = self.factors_of(v)
        cdef Axis rooms[2][MOST_WIDTH]
        cdef Factor both = scalar(NULL)
        cdef double low = 1, largest = 1
        cdef int i, t
        for t in factors.items[:factors.count]:
            low, largest = low * self.terms[t].low, max(largest, self.terms[t].factor.entries)
        cdef double most = min(largest * unknown.size, max(2 * largest, SMALL_PRODUCT))
        for i in range(factors.count):
            if entries_of_union(&both, &self.terms[factors.items[i]].factor) > most:
                return 0
            both = united(&both, &self.terms[factors.items[i]].factor, -1, rooms[i % 2])
        for i in range(both.width):
            if self.variables[both.axes[i].variable].phase < self.variables[v].phase:
                return 0
        return self.eliminate(v) if low > SAFE_PRODUCT else 0

    cdef int eliminate(self, int v) except -1:
        cdef IntList* factors = self.factors_of(v)
        cdef int one, other
        self.give_a_factor(v)
        while self.factors_of(v).count > 1:
            one, other = factors.items[0], factors.items[1]
            self.add_product(&self.terms[one].factor, &self.terms[other].factor, -1, SUM)
            self.discard(one)
            self.discard(other)
        one = factors.items[0]
        cdef bint maxed = self.variables[v].phase == MAXED
        if self.trail is not None and (maxed or self.drawing):
            self.trail.append((self.variables[v].node, *self.described(&self.terms[one].factor)))
        self.add_product(&self.terms[one].factor, &ONE, v, MAX if maxed else SUM)
        self.unknowns[v].is_gone = True
        return self.discard(one)

    # Keeping the books.

    cdef double* new_term(self, Factor shape) except NULL:
        """Its values, all 0, to be written before it is entered."""
        if self.n_terms == self.capacity:
            self.capacity = 2 * self.capacity + 64
            self.terms = <Term**>self.pool.enlarged(
                self.terms, self.n_terms, self.capacity, sizeof(Term*)
            )
        cdef Term* term = <Term*>self.pool.take(1, sizeof(Term))
        shape.axes = <Axis*>self.pool.copy(shape.axes, shape.width, sizeof(Axis))
        shape.kind, shape.of.values = TABLE, <double*>PyMem_RawCalloc(shape.entries, sizeof(double))
        if shape.of.values == NULL:
            raise MemoryError()
        term[0], self.terms[self.n_terms] = Term(shape, 1, False), term
        self.n_terms += 1
        return shape.of.values

    cdef int give_a_factor(self, int v) except -1:
        """A factor of ones, to a variable that has none."""
        cdef Axis axis
        cdef Factor shape = scalar(&axis)
        if self.unknowns[v].degree == 0:
            add_axis(&shape, v, self.unknowns[v].size, 0)
            fill(self.new_term(shape), shape.entries, 1)
            self.enter()
        return 0

    cdef int add_product(
        self, const Factor* one, const Factor* other, int dropped, Semiring semiring
    ) except -1:
        """It is never wider than a factor that there is, or than `try_to_eliminate` allows."""
        cdef Axis room[MOST_WIDTH]
        cdef Factor shape = united(one, other, dropped, room)
        cdef bint is_rule = other.kind == SUM_RULE
        cdef Step step
        describe_product(&step, &shape, one, other, 1, False, is_rule)
        step.out, step.semiring = self.new_term(shape), semiring
        step.left, step.right = one.of.values, ONE.of.values if is_rule else other.of.values
        contract(&step, turns_of(&step))
        return self.enter()

    cdef int enter(self) except -1:
        """Scale the new term by a power of two, which is exact, and list it with its variables."""
        cdef int t = self.n_terms - 1, exponent = 0
        cdef Factor* factor = &self.terms[t].factor
        cdef Range found = range_of(factor.of.values, factor.entries)
        cdef double one, other
        cdef int64_t i
        self.terms[t].low = found.low / found.high / 2 if found.high else 1
        if self.terms[t].low > SAFE_PRODUCT and found.high and not 0.5 <= found.high <= 1:
            frexp(found.high, &exponent)
            self.log_constant += exponent * log(2)
            one, other = ldexp(1, -exponent // 2), ldexp(1, -exponent - -exponent // 2)
            for i in range(factor.entries):  # in two halves, since the whole might overflow
                factor.of.values[i] = factor.of.values[i] * one * other
        for i in range(factor.width):
            append_int(&self.unknowns[factor.axes[i].variable].factors, t, self.pool)
            self.unknowns[factor.axes[i].variable].degree += 1
        return self.note_term(t)

    cdef int discard(self, int t) except -1:
        cdef Factor* factor = &self.terms[t].factor
        cdef int axis
        for axis in range(factor.width):
            self.leave(factor.axes[axis].variable)
        release(factor)
        return 0

    cdef inline int leave(self, int v) except -1:
        self.unknowns[v].degree -= 1
        return self.note_variable(v)

    cdef int note_term(self, int t) except -1:
        cdef Term* term = self.terms[t]
        cdef int axis
        for axis in range(term.factor.width):
            self.note_variable(term.factor.axes[axis].variable)
        if not term.is_waiting:
            term.is_waiting = True
            append_int(&self.changed_terms, t, self.pool)
        return 0

    cdef inline int note_variable(self, int v) except -1:
        if not self.unknowns[v].is_waiting:
            self.unknowns[v].is_waiting = True
            append_int(&self.changed_variables, v, self.pool)
        return 0

    cdef IntList* factors_of(self, int v) noexcept:
        """Exactly those that have the variable."""
        cdef IntList* factors = &self.unknowns[v].factors
        cdef int i, kept = 0
        if factors.count > self.unknowns[v].degree:
            for i in range(factors.count):
                factors.items[kept] = factors.items[i]
                kept += axis_of(&self.terms[factors.items[i]].factor, v) >= 0
            factors.count = kept
        return factors

    cdef inline IntList* latest_factors_of(self, int v) noexcept:
        """As `factors_of`, but a long list is tidied only when that is worth the time."""
        cdef Unknown* unknown = &self.unknowns[v]
        if unknown.degree > MOST_SCANNED and unknown.factors.count < 2 * unknown.degree:
            return &unknown.factors
        return self.factors_of(v)

    cdef tuple described(self, const Factor* factor):
        """A factor's nodes, the states that are left of each, and its entries."""
        cdef int axis
        variables = [factor.axes[axis].variable for axis in range(factor.width)]
        states = [self.states_of(v) for v in variables]
        values = copied_floats(factor.of.values, factor.entries).reshape(list(map(len, states)))
        return [self.variables[v].node for v in variables], states, values

    cdef list states_of(self, int v):
        cdef int i
        return [self.unknowns[v].states[i] for i in range(self.unknowns[v].size)]
