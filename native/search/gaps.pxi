# Filling the gaps in rows, so that the search can count them.

cdef struct GapFamily:
    int* members  # the parents, then the child
    int count
    double* table


@cython.final
cdef class GapSampler:
    """Draws gaps again from a graph's distribution, given the rest of their rows.

    This is Gibbs sampling, with the tables estimated anew at each sweep: stochastic EM.
    `families` lists, for each table that bears on a gap, its parents and then its child.
    """

    cdef CodedRows data  # with a state in every gap
    cdef const uint8_t* empty  # laid out as the codes
    cdef Py_ssize_t gaps, count  # how many gaps, and how many families
    cdef GapFamily* families
    cdef IntList* touching  # by variable: the families that it is in
    cdef double* odds

    def __cinit__(self, CodedRows data not None, empty, list families not None):
        cdef Pool pool = data.pool
        cdef int i, member
        cdef int* members
        self.data, self.gaps, self.count = data, np.count_nonzero(empty), len(families)
        self.empty = <uint8_t*>checked_matrix(pool, empty, bool, data.variables, data.rows)
        self.odds = <double*>pool.take(MOST_STATES, sizeof(double))
        self.touching = <IntList*>pool.zeros(data.variables, sizeof(IntList))
        self.families = <GapFamily*>pool.take(self.count + 1, sizeof(GapFamily))
        for i, family in enumerate(families):
            members = checked_copy(pool, family, len(family), 0, data.variables)
            entries = data.table_size(members, len(family))
            require(len(family) > 0 and entries < 1e9, "a family is empty, or too large")
            self.families[i] = GapFamily(members, len(family), NULL)
            self.families[i].table = <double*>pool.take(<size_t>entries, sizeof(double))
            for member in family:
                append_int(self.touching + member, i, pool)

    def sweep(self, shares):
        """The codes after every gap has been drawn once. `shares` has a random number for each."""
        cdef cnp.ndarray numbers = checked_floats(shares, self.gaps)
        cdef const double* share = floats_of(numbers)
        cdef Py_ssize_t i, row, rows = self.data.rows
        with nogil:
            for i in range(self.count):
                self.estimate(self.families + i)
            for i in range(self.data.variables):
                for row in range(rows):
                    if self.empty[i * rows + row]:
                        self.data.line(i)[row] = self.draw(i, row, share[0])
                        share += 1
        return self.data.array

    cdef inline double* entry(
        self, GapFamily* family, Py_ssize_t row, int variable, Py_ssize_t* stride
    ) noexcept nogil:
        """The row's entry with a variable in its first state, and the step to that one's next."""
        cdef Py_ssize_t member, cell = 0
        stride[0] = 0
        for member in family.members[:family.count]:
            cell *= self.data.sizes[member]
            stride[0] *= self.data.sizes[member]
            if member == variable:
                stride[0] += 1
            else:
                cell += self.data.line(member)[row]
        return family.table + cell

    cdef void estimate(self, GapFamily* family) noexcept nogil:
        cdef Py_ssize_t row, stride, states = self.data.sizes[family.members[family.count - 1]]
        cdef Py_ssize_t entries = <Py_ssize_t>self.data.table_size(family.members, family.count)
        fill(family.table, entries, 1.0 / states)
        for row in range(self.data.rows):
            self.entry(family, row, -1, &stride)[0] += self.data.weights[row]
        normalise_rows(family.table, entries, states, False)

    cdef int16_t draw(self, int variable, Py_ssize_t row, double share) noexcept nogil:
        cdef Py_ssize_t family, state, stride, states = self.data.sizes[variable]
        cdef const double* entry
        fill(self.odds, states, 1.0 / states)
        for family in self.touching[variable].items[:self.touching[variable].count]:
            entry = self.entry(self.families + family, row, variable, &stride)
            for state in range(states):
                self.odds[state] *= entry[state * stride]
            normalise_rows(self.odds, states, states, False)  # or many children would underflow
        for state in range(states - 1):
            share -= self.odds[state]
            if share <= 0:
                return state
        return states - 1
