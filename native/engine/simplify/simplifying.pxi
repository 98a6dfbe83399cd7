# Simplifying a problem by looking at its numbers, until nothing changes.
#
# Dropping unsupported states, dropping a constant axis, absorbing and substituting all leave the
# product of the factors as it is, so they are sound for sums and maxima alike. Eliminating a
# variable is not: it waits for the variable's phase, and spares those whose marginals are wanted.
# None of it is sound for derivatives, which depend on what the zeros hide.

cdef Term ONE = new_term(NULL, 0, 1)

cdef enum:
    MOST_SCANNED = 32  # of a variable's terms, so that a hub does not take quadratic time
    MOST_FOR_FUNCTIONS = 1024  # entries
    SMALL_PRODUCT = 8192  # entries


@cython.final
@cython.internal
@cython.no_gc
cdef class Unknown:
    """A variable, as it is simplified."""

    cdef int variable, node
    cdef Phase phase
    cdef list states  # those of its node that are left. It is shared, and so never changed
    cdef list terms  # those that have it
    cdef bint is_free  # whether it may be eliminated, once its phase allows
    cdef bint is_changed, is_gone
    cdef int64_t met_in  # the last trial of an elimination that came upon it

    cdef Term ones(self):
        cdef Axis axis = Axis(self.variable, len(self.states), 0)
        return new_term(&axis, 1, 1)

    cdef inline int64_t priority(self) noexcept:
        """Of two variables that are copies of each other, the higher stands for both."""
        return (self.phase + (not self.is_free)) * MOST_NODES + self.variable


@cython.final
@cython.internal
cdef class Simplifier:
    cdef list unknowns  # by variable
    cdef list changed_terms, changed_unknowns
    cdef int* scratch  # room for any variable's states
    cdef double log_constant  # of what has been taken out of the terms; -inf if they are all 0
    cdef int64_t gains  # how often the numbers have allowed what their shapes would not
    cdef int64_t trials  # of an elimination
    cdef list trail  # each maximised variable that has been eliminated, with its term
    cdef bint drawing  # whether summed variables join the trail too

    cdef inline Unknown along(self, Term term, int axis):
        return <Unknown>self.unknowns[term.axes[axis].variable]

    cdef void simplify(self):
        """Terms are examined before any elimination, which would hide what they say."""
        cdef Py_ssize_t tried = 0
        while self.log_constant > -INFINITY:
            PyErr_CheckSignals()
            if self.changed_terms:
                self.examine(self.changed_terms.pop())
            elif tried < len(self.changed_unknowns):
                self.try_to_eliminate(self.changed_unknowns[tried])
                tried += 1
            else:
                break

    cdef void examine(self, Term term):
        cdef int axis, first = 0
        term.is_changed = False
        if term.is_gone:
            return
        for axis in range(term.shape.width - 1, -1, -1):
            self.drop_unsupported(term, axis)
        for axis in range(term.shape.width - 1, -1, -1):
            if term.is_constant_along(axis):
                self.gains += term.shape.width > 1
                self.leave(term, axis)
                term.keep_states(axis, &first, 1)
        if term.shape.width == 0:
            self.log_constant += safe_log(term.values[0])
            self.discard(term)
        else:
            self.substitute_functions(term)
            self.absorb(term)

    cdef void drop_unsupported(self, Term term, int axis):
        """Every term loses the states at which this one is all 0. With one left, the axis goes."""
        cdef Unknown unknown = self.along(term, axis)
        cdef Split split = term.split_at(axis)
        cdef int state, count = 0
        for state in range(split.size):
            self.scratch[count] = state
            count += term.supports(split, state)
        if count in (0, split.size):  # a term of zeros is constant, and comes down to one 0
            return
        self.gains += 1
        for term in unknown.terms:
            term.keep_states(term.axis_of(unknown.variable), self.scratch, count)
            self.note_term(term)
        unknown.states = [unknown.states[state] for state in self.scratch[:count]]
        if count == 1:
            unknown.is_gone, unknown.terms = True, []

    cdef void absorb(self, Term term):
        """Multiply the term into another that has all its variables."""
        cdef list fewest = self.along(term, 0).terms
        cdef Term other
        cdef int i
        for i in range(1, term.shape.width):
            if len(self.along(term, i).terms) < len(fewest):
                fewest = self.along(term, i).terms
        for i in range(len(fewest) - 1, max(len(fewest) - MOST_SCANNED, 0) - 1, -1):
            other = fewest[i]
            if other is not term and other.covers(term) and term.low * other.low > SAFE_PRODUCT:
                self.discard(other)
                self.discard(term)
                self.enter(other.times(term))
                return

    cdef void substitute_functions(self, Term term):
        cdef int64_t i, nonzero = 0
        cdef int of_axis, by_axis
        if term.shape.entries > MOST_FOR_FUNCTIONS:
            return
        for i in range(term.shape.entries):
            nonzero += term.values[i] != 0
        for of_axis in range(term.shape.width):
            if nonzero * term.axes[of_axis].states <= term.shape.entries:
                for by_axis in range(term.shape.width):
                    if by_axis != of_axis and len(self.along(term, of_axis).terms) > 1:
                        self.substitute(term, of_axis, by_axis)

    cdef void substitute(self, Term term, int of_axis, int by_axis):
        """If the term makes x a function of y, put y for x in the others that grow no larger."""
        cdef Unknown x = self.along(term, of_axis), y = self.along(term, by_axis)
        cdef bint is_copy = len(x.states) == len(y.states) and x.priority() < y.priority()
        if not is_copy and len(x.terms) > MOST_SCANNED:
            return
        cdef Term other, function = None
        for other in list(x.terms):
            if other is not term and (is_copy or other.axis_of(y.variable) >= 0):
                function = function or term.function(of_axis, by_axis, self.scratch)
                if function is None:
                    return
                self.gains += 1
                self.discard(other)
                self.enter(other.times(function, x.variable))

    cdef void try_to_eliminate(self, Unknown unknown):
        """Only if that leaves no term larger than the largest that it replaces, and makes none
        much larger on the way."""
        cdef double low = 1, largest = 1, entries = 1
        cdef Unknown other
        cdef Term term
        cdef int axis
        unknown.is_changed = False
        if unknown.is_gone or not unknown.is_free or len(unknown.terms) > MOST_SCANNED:
            return
        self.trials += 1
        for term in unknown.terms:
            low, largest = low * term.low, max(largest, term.shape.entries)
            for axis in range(term.shape.width):
                other = self.along(term, axis)
                if other.phase < unknown.phase:
                    return
                if other.met_in != self.trials:
                    other.met_in, entries = self.trials, entries * len(other.states)
        cdef double most = min(largest * len(unknown.states), max(2 * largest, SMALL_PRODUCT))
        if entries <= most and low > SAFE_PRODUCT:
            self.eliminate(unknown)

    cdef void eliminate(self, Unknown unknown):
        cdef Term term, product = None if unknown.terms else unknown.ones()
        while unknown.terms:
            term = unknown.terms[0]
            product = term if product is None else product.times(term)
            self.discard(term)
        if unknown.phase == MAXED or self.drawing:
            self.trail.append((unknown.node, *self.described(product)))
        self.enter(product.times(ONE, unknown.variable, MAX if unknown.phase == MAXED else SUM))
        unknown.is_gone = True

    cdef tuple described(self, Term term):
        """A term's nodes, the states that are left of each, and its entries."""
        cdef int axis
        nodes = [self.along(term, axis).node for axis in range(term.shape.width)]
        states = [self.along(term, axis).states for axis in range(term.shape.width)]
        values = copied_floats(term.values, term.shape.entries)
        return nodes, states, values.reshape([len(left) for left in states])

    # Keeping the books.

    cdef void enter(self, Term term):
        cdef int axis
        self.log_constant += term.rescale()
        for axis in range(term.shape.width):
            term.places[axis] = len(self.along(term, axis).terms)
            self.along(term, axis).terms.append(term)
        self.note_term(term)

    cdef void discard(self, Term term):
        cdef int axis
        term.is_gone = True
        for axis in range(term.shape.width):
            self.leave(term, axis)

    cdef void leave(self, Term term, int axis):
        """The last of the variable's terms takes its place."""
        cdef Unknown unknown = self.along(term, axis)
        cdef Term last = unknown.terms.pop()
        if last is not term:
            unknown.terms[term.places[axis]] = last
            last.places[last.axis_of(unknown.variable)] = term.places[axis]
        self.note_unknown(unknown)

    cdef void note_term(self, Term term):
        cdef int axis
        for axis in range(term.shape.width):
            self.note_unknown(self.along(term, axis))
        if not term.is_changed:
            term.is_changed = True
            self.changed_terms.append(term)

    cdef void note_unknown(self, Unknown unknown):
        if not unknown.is_changed:
            unknown.is_changed = True
            self.changed_unknowns.append(unknown)
